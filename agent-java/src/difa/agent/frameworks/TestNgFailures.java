package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.text;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Passes the failure of a configuration method on to its tests, which TestNG itself reports as skipped or passed. */
final class TestNgFailures {
    /** Each by all that it lies in, such as {@code class shop.CartTest} and {@code group slow}. */
    private final ReachedTests<List<String>> reached = new ReachedTests<>();

    /** By class, or by "" for a wider set-up: whether the last exception was a failure, and not a wish to skip. */
    private final Map<String, Boolean> troubles = new ConcurrentHashMap<>();

    void clear() {
        reached.forget(places -> true);
        troubles.clear();
    }

    void add(Object method, RunningTest test) throws ReflectiveOperationException {
        List<String> places = groups(call(method, "getGroups"));
        Collections.addAll(places, "class " + test.name.properties.get("class"), "name " + test.name);
        Object xmlTest = xmlTest(method);
        if (xmlTest != null) {
            Collections.addAll(places, "test " + text(xmlTest, "getName"), "suite " + text(call(xmlTest, "getSuite"), "getName"));
        }
        reached.add(places, test.record);
    }

    /** Returns false if the configuration method only asked to skip its tests. */
    boolean note(Throwable thrown, Object method, Object instance, Object suite) throws ReflectiveOperationException {
        Throwable cause = thrown.getCause() == null ? thrown : thrown.getCause();
        boolean isFailure = !(Reflection.isInstance(cause, "org.testng.SkipException") && is(cause, "isSkip"));
        String testClass = instance == null ? "" : instance.getClass().getName();
        boolean isForClass = is(method, "isBeforeClassConfiguration") || is(method, "isAfterClassConfiguration")
                || is(method, "isBeforeMethodConfiguration") || is(method, "isAfterMethodConfiguration");
        troubles.put(isForClass ? testClass : "", isFailure);
        if (isFailure) {
            List<String> tornDown = groups(call(method, "getAfterGroups"));
            if (is(method, "isAfterClassConfiguration")) {
                tornDown.add("class " + testClass);
            } else if (is(method, "isAfterTestConfiguration")) {
                tornDown.add("test " + text(xmlTest(method), "getName"));
            } else if (is(method, "isAfterSuiteConfiguration")) {
                tornDown.add("suite " + text(suite, "getName"));
            }
            reached.fail(places -> !Collections.disjoint(places, tornDown));
        }
        return isFailure;
    }

    /** Whether a test that TestNG skips for its configuration has a failure to blame. */
    boolean hasHit(TestName test) {
        return troubles.getOrDefault(test.properties.get("class"), troubles.getOrDefault("", troubles.containsValue(true)));
    }

    /** The method has failed outside any invocation, as when its parameters cannot be had. */
    void failUninvoked(Object method, Object instance) throws ReflectiveOperationException {
        TestName name = TestNgNames.of(method, instance, 0);
        if (TestNgNames.isRepeated(method)) {
            name.addInvocation(1);
        }
        if (!reached.fail(places -> places.contains("name " + name))) {
            RunningTest.failWithoutRunning(name);
        }
    }

    /** A configuration method has none of its own, and reflection on the {@code ITestContext} would need Guice. */
    private static Object xmlTest(Object method) throws ReflectiveOperationException {
        return call(call(method, "getTestClass"), "getXmlTest");
    }

    private static List<String> groups(Object names) {
        List<String> places = new ArrayList<>();
        for (String group : names == null ? new String[0] : (String[]) names) {
            places.add("group " + group);
        }
        return places;
    }
}
