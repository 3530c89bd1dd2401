package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;

import difa.agent.Inputs;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Sees to it that a test JVM knows all of Surefire's settings. Some come in a file, such as whether assertions are on.
 * Others, such as how many JVMs there are, stay in Maven's JVM, so we hand those on in a variable.
 */
final class SurefireFork implements Framework {
    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart("org.apache.maven.surefire.booter.PropertiesWrapper", "<init>", "read"),
                Hook.atStart("org.apache.maven.plugin.surefire.AbstractSurefireMojo", "executeAfterPreconditionsChecked", "launching"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) {
        if (event.equals("launching")) {
            handOnSettings(receiver);
        } else if (((Map<?, ?>) arguments[0]).containsKey("enableAssertions")) {
            // Another such file holds the system properties.
            Inputs.noteSettings((Map<?, ?>) arguments[0]);
        }
    }

    /** What lists, maps and files say shows in the test JVM's class path, properties and variables. */
    @SuppressWarnings("unchecked")
    private static void handOnSettings(Object mojo) {
        try {
            StringJoiner settings = new StringJoiner(" ").add("version=" + call(call(mojo, "getPluginDescriptor"), "getVersion"));
            SurefireSettings.parameters(mojo).forEach((name, value) -> {
                if (value instanceof String || value instanceof Number || value instanceof Boolean) {
                    settings.add(name + "=" + Integer.toHexString(value.toString().hashCode()));
                }
            });
            ((Map<String, String>) call(mojo, "getEnvironmentVariables")).put("DIFA_LAUNCH", settings.toString());
        } catch (ReflectiveOperationException | RuntimeException ofAnotherVersion) {
            // Then any change of a build file selects every test.
        }
    }
}
