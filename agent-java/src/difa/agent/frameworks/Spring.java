package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Spring starts an application context for the first test that asks for it, and hands the same one to later tests. Its
 * start is set-up for all of them, which their property {@code setups} names.
 */
final class Spring implements Framework {
    private static final String CONTEXTS = "org.springframework.test.context.cache.DefaultCacheAwareContextLoaderDelegate";

    /** By the hash of a context's configuration. Contexts that share a name share their set-up, which loses nothing. */
    private final Map<Integer, String> names = new ConcurrentHashMap<>();

    /** By test class, as a class may ask for its context before any of its tests begins. */
    private final Map<String, Set<String>> used = new ConcurrentHashMap<>();

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart(CONTEXTS, "loadContext", "asked"),
                Hook.atStart(CONTEXTS, "loadContextInternal", "starting"),
                Hook.atEnd(CONTEXTS, "loadContextInternal", "started"),
                Hook.atStart(CONTEXTS, "loadContextInAotMode", "starting"),
                Hook.atEnd(CONTEXTS, "loadContextInAotMode", "started"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("asked")) {
            use(arguments[0]);
        } else if (event.equals("starting")) {
            boolean isWrapped = arguments[0].getClass().getName().endsWith(".AotMergedContextConfiguration");
            DifaTests.beginSetup(name(isWrapped ? call(arguments[0], "getOriginal") : arguments[0]));
        } else {
            DifaTests.endSetup();
        }
    }

    @Override
    public void describe(TestName test) {
        Set<String> contexts = used.get(test.properties.getOrDefault("class", ""));
        if (contexts != null) {
            test.properties.put("setups", String.join("\n", new TreeSet<>(contexts)));
        }
    }

    private void use(Object configuration) throws ReflectiveOperationException {
        RunningTest test = RunningTest.onThisThread();
        Set<String> contexts = used.computeIfAbsent(testClass(configuration), name -> ConcurrentHashMap.newKeySet());
        for (Object level = configuration; level != null; level = call(level, "getParent")) {
            String name = name(level);
            contexts.add(name);
            if (test != null) {
                test.addProperty("setups", name);
            }
        }
    }

    private String name(Object configuration) throws ReflectiveOperationException {
        String name = "the Spring context first used by " + testClass(configuration);
        return names.computeIfAbsent(configuration.hashCode(), hash -> name);
    }

    private static String testClass(Object configuration) throws ReflectiveOperationException {
        return ((Class<?>) call(configuration, "getTestClass")).getName();
    }
}
