package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Follows JUnit 4, and the JUnit 3 tests that it runs, by their {@code Description}s. */
final class JUnit4 implements Framework {
    static final String NOTIFIER = "org.junit.runner.notification.RunNotifier";
    private static final String RUNNER = "org.junit.runners.ParentRunner";

    /** JUnit makes up a test by this name to report a class that it cannot run. */
    private static final String BROKEN_CLASS = "initializationError";

    final JUnit4Runners runners = new JUnit4Runners();
    final JUnit4Names names = new JUnit4Names(runners);

    private final ReachedTests<String> reached = new ReachedTests<>();

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.atStart(RUNNER, "<init>", "runnerMade"),
                Hook.atStart(RUNNER, "run", "runnerStarted"),
                Hook.atEnd(RUNNER, "run", "runnerEnded"),
                Hook.atStart("org.junit.runners.Suite", "runChild", "memberStarting"),
                // These may make the test's instance before the start is reported.
                Hook.atStart("org.junit.runners.BlockJUnit4ClassRunner", "runChild", "preparing"),
                Hook.atStart("junitparams.JUnitParamsRunner", "runChild", "preparingRow"),
                Hook.atStart(NOTIFIER, "fireTestStarted", "started"),
                Hook.atStart(NOTIFIER, "fireTestFailure", "failed"),
                Hook.atStart(NOTIFIER, "fireTestAssumptionFailed", "aborted"),
                Hook.atStart(NOTIFIER, "fireTestIgnored", "ignored"),
                Hook.atStart(NOTIFIER, "fireTestFinished", "finished"),
                Hook.atStart(NOTIFIER, "fireTestSuiteFinished", "suiteFinished"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        switch (event) {
            case "runnerMade":
                enter(arguments[0]);
                break;
            case "runnerStarted":
                if (runners.isIdle() && RunningTest.onThisThread() == null) {
                    reached.forget(key -> true);
                }
                enter(runners.start(receiver));
                break;
            case "runnerEnded":
                runners.end();
                break;
            case "suiteFinished":
                RunningTest.setScope("");
                break;
            case "memberStarting":
                runners.noteMember(receiver, arguments[0]);
                break;
            case "preparing":
                start(call(receiver, "describeChild", arguments[0]), arguments[1], runners.rowOf(receiver));
                break;
            case "preparingRow":
                // It is heard again behind its bridge method.
                boolean isBegun = RunningTest.onThisThread() != null;
                Object row = isBegun ? null : runners.nextChild(receiver, call(receiver, "describeMethod", arguments[0]));
                if (row != null) {
                    start(row, arguments[1], null);
                }
                break;
            case "started":
                start(arguments[0], receiver, null);
                break;
            case "failed":
            case "aborted":
                Failure.setReported(event.equals("failed") ? call(arguments[0], "getException") : null);
                trouble(call(arguments[0], "getDescription"), receiver, event.equals("failed"));
                break;
            default:
                RunningTest over = RunningTest.find(arguments[0]);
                if (over != null) {
                    over.end(event.equals("ignored") ? DifaTests.SKIPPED : over.outcome);
                } else if (event.equals("ignored")) {
                    reached.add(key(arguments[0]), null);
                }
        }
    }

    private static void enter(Object type) {
        if (type instanceof Class) {
            RunningTest.setScope(((Class<?>) type).getName());
        }
    }

    private void start(Object description, Object notifier, Integer row) throws ReflectiveOperationException {
        RunningTest outer = RunningTest.onThisThread();
        if (outer != null) {
            if (outer.launch != notifier || outer.key.equals(description) || isStepOf(outer, description)) {
                return;
            }
            // The runner threw, or reports this test under another description.
            outer.end(DifaTests.SKIPPED);
        }
        if (!BROKEN_CLASS.equals(text(description, "getMethodName"))) {
            reached.add(key(description), RunningTest.begin(description, notifier, names.of(description, row)).record);
        }
    }

    /** Cucumber can report the steps of a scenario as if they were tests. */
    private boolean isStepOf(RunningTest test, Object description) throws ReflectiveOperationException {
        return JUnit4Runners.children(test.key).contains(description) && names.classOf(description) == null;
    }

    private void trouble(Object description, Object notifier, boolean isFailure) throws ReflectiveOperationException {
        RunningTest test = RunningTest.find(description);
        RunningTest outer = RunningTest.onThisThread();
        if (test == null && outer != null && outer.launch == notifier && isFailure && isStepOf(outer, description)) {
            test = outer;
        }
        if (test != null) {
            test.outcome = isFailure || test.outcome == DifaTests.FAIL ? DifaTests.FAIL : DifaTests.SKIPPED;
            test.keepFailure();
        } else if (!isFailure) {
            reached.add(key(description), null);
        } else if (outer == null || outer.launch == notifier) {
            if (outer != null) {
                // Its runner threw before it could report the test.
                outer.end(DifaTests.FAIL);
            }
            failAllOf(description);
        }
    }

    /** A class's set-up or tear-down has failed, which hits the tests that ran and those that now will not. */
    private void failAllOf(Object description) throws ReflectiveOperationException {
        if (BROKEN_CLASS.equals(text(description, "getMethodName"))) {
            names.ofBrokenClass(description).forEach(RunningTest::failWithoutRunning);
            return;
        }
        Set<String> keys = new HashSet<>();
        for (Object node : descendants(description, new HashSet<>())) {
            keys.add(key(node));
        }
        reached.fail(keys::contains);
        Integer row = runners.rowDescribedBy(description);
        for (Object node : descendants(description, reached.keys(keys::contains))) {
            if (JUnit4Runners.children(node).isEmpty()) {
                RunningTest.failWithoutRunning(names.of(node, row));
                reached.add(key(node), null);
            }
        }
    }

    /** With the description itself, but without what is ignored or lies under one of {@code leftOut}. */
    private static List<Object> descendants(Object description, Set<String> leftOut) throws ReflectiveOperationException {
        List<Object> found = new ArrayList<>();
        if (!leftOut.contains(key(description)) && !isIgnored(description)) {
            found.add(description);
            for (Object child : JUnit4Runners.children(description)) {
                found.addAll(descendants(child, leftOut));
            }
        }
        return found;
    }

    private static boolean isIgnored(Object description) throws ReflectiveOperationException {
        for (Object annotation : (Iterable<?>) call(description, "getAnnotations")) {
            if (Reflection.isInstance(annotation, "org.junit.Ignore")) {
                return true;
            }
        }
        return false;
    }

    /** Descriptions with one name differ by an id that only their hash shows. */
    private static String key(Object description) throws ReflectiveOperationException {
        return text(description, "getDisplayName") + description.hashCode();
    }
}
