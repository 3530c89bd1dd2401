package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;

import difa.agent.Helper;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Spring starts an application context for the first test that asks for it, and hands the same one to later tests. Its
 * start is set-up for all of them, which their property {@code setups} names.
 */
final class Spring implements Framework {
    private static final String CONTEXTS = "org.springframework.test.context.cache.DefaultCacheAwareContextLoaderDelegate";

    /** As in {@code reading.rs}. */
    private static final String OF_HELPER = "the server";

    /** By the hash of a context's configuration. Contexts that share a name share their set-up, which loses nothing. */
    private final Map<Integer, String> names = new ConcurrentHashMap<>();

    /** By test class, as a class may ask for its context before any of its tests begins. */
    private final Map<String, Set<String>> used = new ConcurrentHashMap<>();

    /** The contexts that tests share, each with its name. */
    private final Map<Object, String> contexts = Collections.synchronizedMap(new WeakHashMap<>());

    /** The name of the context that this thread is starting. */
    private final ThreadLocal<String> starting = new ThreadLocal<>();

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart(CONTEXTS, "loadContext", "asked"),
                Hook.atStart(CONTEXTS, "loadContextInternal", "starting"),
                Hook.atEnd(CONTEXTS, "loadContextInternal", "started"),
                Hook.atStart(CONTEXTS, "loadContextInAotMode", "starting"),
                Hook.atEnd(CONTEXTS, "loadContextInAotMode", "started"),
                Hook.atStart("org.springframework.context.support.AbstractApplicationContext", "finishRefresh", "refreshed"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("asked")) {
            use(arguments[0]);
        } else if (event.equals("starting")) {
            boolean isWrapped = arguments[0].getClass().getName().endsWith(".AotMergedContextConfiguration");
            starting.set(name(isWrapped ? call(arguments[0], "getOriginal") : arguments[0]));
            DifaTests.beginSetup(starting.get());
        } else if (event.equals("refreshed")) {
            if (starting.get() != null) {
                contexts.put(receiver, starting.get());
                SpringBeans.share(receiver, starting.get());
            } else if (Helper.isWatched) {
                SpringBeans.share(receiver, OF_HELPER);
            }
        } else {
            starting.remove();
            DifaTests.endSetup();
        }
    }

    @Override
    public void describe(TestName test) {
        Set<String> setups = used.get(test.properties.getOrDefault("class", ""));
        if (setups != null) {
            test.properties.put("setups", String.join("\n", new TreeSet<>(setups)));
        }
    }

    private void use(Object configuration) throws ReflectiveOperationException {
        RunningTest test = RunningTest.onThisThread();
        Set<String> setups = used.computeIfAbsent(testClass(configuration), name -> ConcurrentHashMap.newKeySet());
        for (Object level = configuration; level != null; level = call(level, "getParent")) {
            String name = name(level);
            setups.add(name);
            if (test != null) {
                test.addProperty("setups", name);
            }
        }
        for (Map.Entry<Object, String> context : new HashMap<>(contexts).entrySet()) {
            if (setups.contains(context.getValue()) && Reflection.is(context.getKey(), "isActive")) {
                SpringBeans.share(context.getKey(), context.getValue());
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
