package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.is;
import static difa.agent.frameworks.Reflection.isInstance;

import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * TestNG's listeners hear of a test only between {@code @BeforeMethod} and {@code @AfterMethod}, so we follow the
 * invoker, which runs on one thread: the groups' set-up, the method's set-up, the method, its tear-down, and the groups'
 * tear-down. Each of them first becomes {@code Reporter}'s current result.
 */
final class TestNg implements Framework {
    private static final String METHOD = "org.testng.ITestNGMethod";

    /** Those of tests and of configuration methods, which moved in 7.0 and in 7.5. */
    static final String[][] INVOKERS = {
        {"org.testng.internal.Invoker", "org.testng.internal.Invoker"},
        {"org.testng.internal.TestInvoker", "org.testng.internal.ConfigInvoker"},
        {"org.testng.internal.invokers.TestInvoker", "org.testng.internal.invokers.ConfigInvoker"},
    };

    // As in ITestResult.
    private static final int SUCCESS = 1;
    private static final int SKIP = 3;
    private static final int STARTED = 16;

    private final ThreadLocal<Invocation> current = new ThreadLocal<>();
    private final TestNgFailures failures = new TestNgFailures();

    /** By name. */
    private final Map<String, Repetitions> repetitions = new ConcurrentHashMap<>();

    @Override
    public List<Hook> hooks() {
        List<Hook> hooks = new ArrayList<>();
        hooks.add(Hook.atStart("org.testng.TestNG", "run", "runStarted"));
        hooks.add(Hook.atStart("org.testng.Reporter", "setCurrentTestResult", "result"));
        hooks.add(Hook.atStart("org.testng.TestRunner", "addFailedTest", "testFailed"));
        for (String[] invokers : INVOKERS) {
            hooks.add(Hook.atStart(invokers[0], "invokeTestMethods", "methodReached"));
            hooks.add(Hook.atStart(invokers[0], "invokeMethod", "invoking"));
            hooks.add(Hook.atEnd(invokers[0], "invokeMethod", "invoked"));
            hooks.add(Hook.atStart(invokers[1], "invokeAfterGroupsConfigurations", "invoked"));
            hooks.add(Hook.atStart(invokers[1], "handleConfigurationFailure", "configurationFailed"));
        }
        return hooks;
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        Invocation invocation = current.get();
        if (invocation == null ? RunningTest.onThisThread() != null : invocation.status() == STARTED) {
            // A test is running TestNG itself.
            return;
        }
        if (event.equals("result")) {
            if (arguments[0] != null) {
                resultBecameCurrent(invocation, arguments[0]);
            }
        } else if (event.equals("configurationFailed")) {
            Failure.setReported(arguments[0]);
            if (invocation != null && invocation.test != null && invocation.status() == SKIP) {
                invocation.test.keepFailure();
            }
            boolean isFailure = failures.note((Throwable) arguments[0], arguments[1], arguments[5], arguments[6]);
            if (isFailure && invocation != null && is(arguments[1], "isAfterMethodConfiguration")) {
                invocation.failTearDown();
            }
        } else if (event.equals("testFailed")) {
            if (invocation == null && !isDryRun()) {
                Failure.setReported(call(arguments[1], "getThrowable"));
                failures.failUninvoked(arguments[0], call(arguments[1], "getInstance"));
            }
        } else {
            if (invocation != null) {
                invocation.end();
            }
            moveOn(event, arguments);
        }
    }

    private void moveOn(String event, Object[] arguments) throws ReflectiveOperationException {
        if (event.equals("runStarted")) {
            failures.clear();
            repetitions.clear();
            RunningTest.setScope("");
        } else if (event.equals("methodReached")) {
            RunningTest.setScope(isInstance(arguments[0], METHOD) ? TestNgNames.testClass(arguments[0]).getName() : "");
        } else if (event.equals("invoking") && !isDryRun()) {
            // TestNG 7 wraps the arguments that TestNG 6 passes one by one.
            Object first = arguments[0];
            current.set(isInstance(arguments[1], METHOD)
                    ? new Invocation(arguments[1], first, (Integer) arguments[3])
                    : new Invocation(call(first, "getTestMethod"), call(first, "getInstance"), (Integer) call(first, "getParametersIndex")));
        }
    }

    /** The method and the name of the invocation that this thread is about to begin; or null. */
    Map.Entry<Object, TestName> nextInvocation() {
        Invocation next = current.get();
        return next == null || next.test != null ? null : new SimpleImmutableEntry<>(next.method, next.name);
    }

    /** This thread's test and its row of data, if the result is its own; or null. */
    Map.Entry<RunningTest, Integer> testOf(Object result) {
        Invocation invocation = current.get();
        return invocation == null || invocation.result != result ? null : new SimpleImmutableEntry<>(invocation.test, invocation.row);
    }

    /** It keeps its number among the repetitions. */
    void skipNextInvocation() {
        current.remove();
    }

    /** TestNG then reports every test as passed, and runs none. Its engine for the JUnit Platform finds tests that way. */
    static boolean isDryRun() {
        return Boolean.getBoolean("testng.mode.dryrun");
    }

    private static void resultBecameCurrent(Invocation invocation, Object result) throws ReflectiveOperationException {
        Object method = call(result, "getMethod");
        if (method == null) {
            return;
        }
        boolean isTest = is(method, "isTest");
        if (isTest || is(method, "isBeforeMethodConfiguration") || is(method, "isAfterMethodConfiguration")) {
            if (invocation != null) {
                invocation.reach(isTest ? result : null);
            }
        } else {
            boolean isForClass = is(method, "isBeforeClassConfiguration") || is(method, "isAfterClassConfiguration");
            Object instance = isForClass ? call(result, "getInstance") : null;
            RunningTest.setScope(instance == null ? "" : instance.getClass().getName());
        }
    }

    /** One run of a test method. */
    private final class Invocation {
        private final Object method;
        private final TestName name;
        private final int row;
        private Repetitions numbers;
        private int repetition;
        private RunningTest test;
        private Object result;
        private boolean hasFailedSetUp;
        private boolean hasFailedTearDown;

        Invocation(Object method, Object instance, int row) throws ReflectiveOperationException {
            this.method = method;
            this.row = row;
            name = TestNgNames.of(method, instance, row);
            // All the methods of a class run on one instance.
            if (instance != null && DifaState.addBoundary(instance)) {
                DifaState.share(instance, "");
            }
            if (TestNgNames.isRepeated(method)) {
                numbers = repetitions.computeIfAbsent(name.toString(), any -> new Repetitions());
                repetition = numbers.take();
                name.addInvocation(repetition);
            }
        }

        /** The method itself, whose result this is, or with null its set-up or tear-down. */
        void reach(Object testResult) throws ReflectiveOperationException {
            boolean isFirst = test == null;
            if (isFirst) {
                test = RunningTest.begin(this, this, name);
                failures.add(method, test);
            }
            if (testResult != null && result == null) {
                result = testResult;
                hasFailedSetUp = status() == SKIP && failures.hasHit(name);
                if (hasFailedSetUp && isFirst) {
                    test.markAsNotRun();
                }
            }
        }

        void failTearDown() throws ReflectiveOperationException {
            hasFailedTearDown = true;
            if (test != null && status() == SUCCESS) {
                test.keepFailure();
            }
        }

        int status() throws ReflectiveOperationException {
            return result == null ? SKIP : (Integer) call(result, "getStatus");
        }

        /** A try that will be repeated has the status of a skipped test. */
        void end() throws ReflectiveOperationException {
            current.remove();
            int outcome = status() == SUCCESS ? DifaTests.PASS : status() == SKIP ? DifaTests.SKIPPED : DifaTests.FAIL;
            outcome = hasFailedSetUp || hasFailedTearDown ? DifaTests.FAIL : outcome;
            if (test != null) {
                Failure.setReported(result == null ? null : call(result, "getThrowable"));
                test.end(outcome);
            }
            if (outcome == DifaTests.SKIPPED && numbers != null) {
                numbers.returned.add(repetition);
            }
        }
    }

    /** Numbers the repetitions of a test from 1, without gaps. */
    private static final class Repetitions {
        final NavigableSet<Integer> returned = new ConcurrentSkipListSet<>();
        private final AtomicInteger highest = new AtomicInteger();

        int take() {
            Integer again = returned.pollFirst();
            return again != null ? again : highest.incrementAndGet();
        }
    }
}
