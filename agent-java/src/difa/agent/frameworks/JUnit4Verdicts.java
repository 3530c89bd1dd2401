package difa.agent.frameworks;

import static difa.agent.frameworks.Reflection.call;
import static difa.agent.frameworks.Reflection.text;

import difa.agent.untraced.UntracedTest;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

/** Makes JUnit 4 report each test's {@link Verdict}. */
final class JUnit4Verdicts implements Framework {
    @Override
    public List<Hook> hooks() {
        return Arrays.asList(Hook.instead(JUnit4.NOTIFIER, "fireTestFailure", "failed"), Hook.atStart(JUnit4.NOTIFIER, "fireTestFinished", "finished"));
    }

    /** Drops a failure that only tracing has caused. */
    @Override
    public Object replace(String event, Object notifier, Object[] arguments) throws ReflectiveOperationException {
        Object description = call(arguments[0], "getDescription");
        RunningTest test = RunningTest.find(description);
        Throwable traced = (Throwable) call(arguments[0], "getException");
        boolean isInDoubt = test != null && traced != null && test.verdict.isInDoubt(traced);
        return isInDoubt && test.verdict.settle(traced, request(test, description)) == null ? notifier : null;
    }

    /** Adds a failure that an extension has hidden. */
    @Override
    public void hear(String event, Object notifier, Object[] arguments) throws ReflectiveOperationException {
        RunningTest test = RunningTest.find(arguments[0]);
        boolean isInDoubt = test != null && test.outcome == DifaTests.PASS && test.verdict.isInDoubt(null);
        Throwable failure = isInDoubt ? test.verdict.settle(null, request(test, arguments[0])) : null;
        if (failure != null) {
            Class<?> type = Class.forName("org.junit.runner.notification.Failure", true, arguments[0].getClass().getClassLoader());
            call(notifier, "fireTestFailure", type.getConstructor(arguments[0].getClass(), Throwable.class).newInstance(arguments[0], failure));
        }
    }

    private static Properties request(RunningTest test, Object description) throws ReflectiveOperationException {
        Properties request = UntracedTest.request("junit4", text(description, "getDisplayName"));
        request.setProperty("class", test.name.properties.getOrDefault("class", text(description, "getClassName")));
        return request;
    }
}
