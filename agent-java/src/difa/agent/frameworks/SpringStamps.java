package difa.agent.frameworks;

import java.util.Arrays;
import java.util.List;

/**
 * Every context of Spring Boot loads {@code git.properties} and {@code build-info.properties}, which differ in each build.
 * Maven may also pass the commit in system properties, all of which a context takes. This tells who asks for the values,
 * so that only those depend on them.
 */
final class SpringStamps implements Framework {
    private static final String PROPERTIES = "org.springframework.boot.info.InfoProperties";

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart(PROPERTIES, "get", "one"),
                Hook.atStart(PROPERTIES, "iterator", "all"),
                Hook.atStart(PROPERTIES, "toPropertySource", "all"),
                Hook.atStart("org.springframework.core.env.MapPropertySource", "getProperty", "property"));
    }

    @Override
    public void hear(String event, Object properties, Object[] arguments) {
        if (event.equals("property")) {
            if (arguments[0] instanceof String && ((String) arguments[0]).startsWith("git.")) {
                DifaInputs.keptProperty((String) arguments[0]);
            }
            return;
        }
        String prefix = Reflection.isInstance(properties, "org.springframework.boot.info.GitProperties") ? "git." : "build.";
        DifaInputs.stamp(event.equals("one") ? prefix + arguments[0] : prefix);
    }
}
