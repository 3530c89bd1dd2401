package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.isInstance;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Skips and orders the JUnit 3 tests that JUnit 4 runs. What is left out is reported as ignored. */
final class JUnit3Skipping implements Framework {
    private static final String RUNNER = "org.junit.internal.runners.JUnit38ClassRunner";

    private final JUnit4Names names;

    /** The runners that are at work on this thread, the innermost last, each with its notifier. */
    private final ThreadLocal<List<Object[]>> active = new ThreadLocal<>();

    JUnit3Skipping(JUnit4 follower) {
        names = follower.names;
    }

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.instead(RUNNER, "run", "runningClass"),
                Hook.atEnd(RUNNER, "run", "ended"),
                Hook.instead("junit.framework.TestResult", "run", "runningTest"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) {
        List<Object[]> runners = runners();
        if (!runners.isEmpty()) {
            runners.remove(runners.size() - 1);
        }
    }

    @Override
    public Object replace(String event, Object receiver, Object[] arguments) throws ReflectiveOperationException {
        boolean isSkipped = event.equals("runningClass") ? skipsClass(receiver, arguments[0]) : skipsTest(arguments[0]);
        return isSkipped ? receiver : null;
    }

    /** That also skips the set-up of any decorator. */
    private boolean skipsClass(Object runner, Object notifier) throws ReflectiveOperationException {
        if (!RunningTest.hasLaunched(notifier)) {
            List<Object> tests = JUnit4Skipping.leaves(call(runner, "getDescription"));
            List<String> candidates = new ArrayList<>();
            for (Object test : tests) {
                candidates.add(Choice.test(names.of(test, null)));
            }
            int[] ranks = Choice.ranks(candidates);
            if (Arrays.stream(ranks).allMatch(rank -> rank == Choice.SKIP)) {
                for (Object test : tests) {
                    call(notifier, "fireTestIgnored", test);
                }
                return true;
            }
            order(runner, ranks);
        }
        runners().add(new Object[] {runner, notifier});
        return false;
    }

    /** The order of a {@code suite()} method, which has a runner of its own, stands. */
    @SuppressWarnings("unchecked")
    private static void order(Object runner, int[] ranks) throws ReflectiveOperationException {
        boolean isBefore412 = Arrays.stream(runner.getClass().getDeclaredFields()).anyMatch(field -> field.getName().equals("fTest"));
        Object suite = runner.getClass().getName().equals(RUNNER) ? Reflection.read(runner, isBefore412 ? "fTest" : "test") : null;
        if (isInstance(suite, "junit.framework.TestSuite")) {
            List<Object> tests = (List<Object>) Reflection.read(suite, "fTests");
            if (tests.size() == ranks.length && tests.stream().allMatch(test -> isInstance(test, "junit.framework.TestCase"))) {
                Collections.copy(tests, Choice.bestFirst(tests, ranks));
            }
        }
    }

    private boolean skipsTest(Object test) throws ReflectiveOperationException {
        List<Object[]> runners = runners();
        Object[] innermost = runners.isEmpty() ? null : runners.get(runners.size() - 1);
        if (innermost == null || RunningTest.onThisThread() != null || RunningTest.hasLaunched(innermost[1])) {
            return false;
        }
        Object description = call(innermost[0], "makeDescription", test);
        if (Choice.admits(names.of(description, null))) {
            return false;
        }
        call(innermost[1], "fireTestIgnored", description);
        return true;
    }

    private List<Object[]> runners() {
        if (active.get() == null) {
            active.set(new ArrayList<>());
        }
        return active.get();
    }
}
