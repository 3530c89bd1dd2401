package difa.agent.frameworks;

import difa.agent.Inputs;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Hears the settings that Surefire hands to a test JVM in a file, such as whether assertions are on. */
final class SurefireFork implements Framework {
    @Override
    public List<Hook> hooks() {
        return Collections.singletonList(Hook.atStart("org.apache.maven.surefire.booter.PropertiesWrapper", "<init>", "read"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) {
        // Another such file holds the system properties.
        if (((Map<?, ?>) arguments[0]).containsKey("enableAssertions")) {
            Inputs.noteSettings((Map<?, ?>) arguments[0]);
        }
    }
}
