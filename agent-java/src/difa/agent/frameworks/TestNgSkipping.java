package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;

import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Skips and orders TestNG's methods where its interceptors do, and skips invocations where they would begin. TestNG hears
 * of neither, as it takes a skipped test for a reason to skip others, and to fail.
 */
final class TestNgSkipping implements Framework {
    private static final String RUNNER = "org.testng.TestRunner";

    /** As in ITestResult. */
    private static final int SUCCESS = 1;

    private final TestNg follower;
    private volatile boolean hasOtherInterceptor;
    private volatile boolean hasFoundMethods;

    /** The stems of the methods of which no invocation may be skipped. */
    private final Set<String> whole = ConcurrentHashMap.newKeySet();

    /** The stems of the methods whose invocations have begun to come, with no filter on them. */
    private final Set<String> invoked = ConcurrentHashMap.newKeySet();

    /** The methods that were not due at the start, each with its candidate; and the instances that have only such methods. */
    private final Map<Object, String> undecided = Collections.synchronizedMap(new IdentityHashMap<>());

    private final Map<Object, List<String>> undecidedInstances = Collections.synchronizedMap(new IdentityHashMap<>());

    TestNgSkipping(TestNg follower) {
        this.follower = follower;
    }

    @Override
    public List<Hook> hooks() {
        List<Hook> hooks = new ArrayList<>();
        // The runner calls this on what its interceptors have left. Reflection on the runner itself would need Guice.
        hooks.add(Hook.instead("org.testng.internal.MethodHelper", "methodInstancesToMethods", "intercepted"));
        hooks.add(Hook.atStart(RUNNER, "addMethodInterceptor", "interceptorAdded"));
        hooks.add(Hook.atStart("org.testng.internal.ExitCodeListener", "generateReport", "reporting"));
        hooks.add(Hook.atStart(RUNNER, "afterRun", "ended"));
        for (String[] invokers : TestNg.INVOKERS) {
            hooks.add(Hook.instead(invokers[0], "invokeMethod", "invoking"));
        }
        for (String worker : new String[] {"org.testng.internal.TestMethodWorker", "org.testng.internal.invokers.TestMethodWorker"}) {
            hooks.add(Hook.instead(worker, "invokeBeforeClassMethods", "settingUp"));
            hooks.add(Hook.instead(worker, "invokeTestMethods", "reached"));
            hooks.add(Hook.instead(worker, "invokeAfterClassMethods", "tearingDown"));
        }
        return hooks;
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (RunningTest.onThisThread() != null) {
            return;
        }
        if (event.equals("interceptorAdded")) {
            hasOtherInterceptor = true;
        } else if (event.equals("ended")) {
            invoked.forEach(stem -> Choice.metAllOf(Choice.invocations(stem)));
            invoked.clear();
        } else if (hasFoundMethods) {
            // TestNG's own command fails if no test has begun.
            Reflection.field(receiver, "hasTests").set(receiver, true);
        }
    }

    @Override
    public Object replace(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        if (TestNg.isDryRun() || RunningTest.onThisThread() != null) {
            return null;
        }
        switch (event) {
            case "intercepted":
                return chosen((List<?>) arguments[0]);
            case "invoking":
                return skipInvocation(receiver);
            case "reached":
                return isStillSkipped(undecided.get(arguments[0])) ? receiver : null;
            case "settingUp":
                return needsSetUp(arguments[0], call(arguments[1], "getInstance")) ? null : receiver;
            default:
                return undecidedInstances.containsKey(call(arguments[1], "getInstance")) ? receiver : null;
        }
    }

    private static boolean isStillSkipped(String candidate) {
        return candidate != null && Choice.rank(Collections.singletonList(candidate)) == Choice.SKIP;
    }

    private boolean needsSetUp(Object testClass, Object instance) throws ReflectiveOperationException {
        List<String> candidates = undecidedInstances.get(instance);
        if (candidates != null) {
            // The set-up of the class before it has ended, and what that left may make these due.
            RunningTest.setScope(((Class<?>) call(testClass, "getRealClass")).getName());
            if (!Choice.needSetUp(candidates)) {
                return false;
            }
            undecidedInstances.remove(instance);
        }
        return true;
    }

    /** A test that runs may make later ones due, so those stay in the list unless other methods wait for them. */
    private void keepUndecided(Object[] methods, List<String> candidates, Map<Object, Integer> kept) throws ReflectiveOperationException {
        Set<Object> decidedInstances = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Object method : kept.keySet()) {
            decidedInstances.add(call(method, "getInstance"));
        }
        List<Object> counted = TestNgNeeds.countedByTearDown(methods, Arrays.asList(methods));
        for (int index = 0; index < methods.length && !decidedInstances.isEmpty(); index++) {
            Object method = methods[index];
            if (!kept.containsKey(method) && !counted.contains(method) && !TestNgNeeds.dependsOnOthers(method)) {
                kept.put(method, Choice.LAST);
                undecided.put(method, candidates.get(index));
                Object instance = call(method, "getInstance");
                if (!decidedInstances.contains(instance)) {
                    undecidedInstances.computeIfAbsent(instance, any -> new ArrayList<>()).add(candidates.get(index));
                }
            }
        }
    }

    private List<Object> chosen(List<?> instances) throws ReflectiveOperationException {
        Object[] methods = new Object[instances.size()];
        for (int index = 0; index < methods.length; index++) {
            methods[index] = call(instances.get(index), "getMethod");
            hasFoundMethods = true;
        }
        List<String> candidates = new ArrayList<>();
        for (Object method : methods) {
            TestName name = name(method);
            // A factory's instance is known by now. Gradle fails if one is set up and none of its tests then runs.
            boolean hasInvocations = TestNgNames.hasDataProvider(method) || TestNgNames.isRepeated(method) || name.properties.containsKey("parameters");
            candidates.add(hasInvocations ? Choice.invocations(name.stem()) : Choice.test(name));
        }
        int[] ranks = Choice.ranks(candidates);
        Map<Object, Integer> kept = new IdentityHashMap<>();
        for (int index = 0; index < methods.length; index++) {
            if (ranks[index] != Choice.SKIP) {
                kept.put(methods[index], ranks[index]);
            }
        }
        for (Object method : TestNgNeeds.prerequisites(methods, kept.keySet())) {
            kept.putIfAbsent(method, Choice.LAST);
            whole.add(name(method).stem());
        }
        for (Object method : TestNgNeeds.countedByTearDown(methods, kept.keySet())) {
            whole.add(name(method).stem());
        }
        keepUndecided(methods, candidates, kept);
        Object[] chosen = Arrays.stream(methods).filter(kept::containsKey).toArray();
        return new ArrayList<>(Arrays.asList(hasOtherInterceptor ? chosen : ordered(chosen, kept)));
    }

    /** Each instance's methods stay together, and an order that the suite's file gives stands. So do priorities. */
    private static Object[] ordered(Object[] methods, Map<Object, Integer> ranks) throws ReflectiveOperationException {
        int end;
        for (int start = 0; start < methods.length; start = end) {
            end = start + 1;
            while (end < methods.length && call(methods[end], "getInstance") == call(methods[start], "getInstance")
                    && call(methods[end], "getPriority").equals(call(methods[start], "getPriority"))) {
                end++;
            }
            Object xmlClass = call(call(methods[start], "getTestClass"), "getXmlClass");
            if (xmlClass == null || ((List<?>) call(xmlClass, "getIncludedMethods")).isEmpty()) {
                Arrays.sort(methods, start, end, (one, other) -> ranks.get(one).compareTo(ranks.get(other)));
            }
        }
        return methods;
    }

    private Object skipInvocation(Object invoker) throws ReflectiveOperationException {
        Map.Entry<Object, TestName> next = follower.nextInvocation();
        if (next == null) {
            return null;
        }
        Object method = next.getKey();
        String stem = next.getValue().stem();
        if (((List<?>) call(method, "getInvocationNumbers")).isEmpty()) {
            invoked.add(stem);
        }
        if (whole.contains(stem) || Choice.admits(next.getValue())) {
            return null;
        }
        follower.skipNextInvocation();
        return resultOfNothing(method, invoker.getClass().getClassLoader());
    }

    /** For the invoker's own loop, which goes on after a success. No listener gets it. */
    private static Object resultOfNothing(Object method, ClassLoader loader) throws ClassNotFoundException {
        Class<?>[] result = {Class.forName("org.testng.ITestResult", false, loader)};
        return Proxy.newProxyInstance(loader, result, (proxy, asked, arguments) -> {
            switch (asked.getName()) {
                case "getStatus":
                    return SUCCESS;
                case "getMethod":
                    return method;
                case "equals":
                    return proxy == arguments[0];
                default:
                    return asked.getReturnType() == void.class ? null : Array.get(Array.newInstance(asked.getReturnType(), 1), 0);
            }
        });
    }

    private static TestName name(Object method) throws ReflectiveOperationException {
        return TestNgNames.of(method, call(method, "getInstance"), 0);
    }
}
