package difa.agent.frameworks;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * Hands the time limits that we know to {@link DifaLimits}, which extends them. That only keeps profiles whole: it is
 * {@link Verdict} that makes the outcome right, also for a limit that is not listed here.
 */
final class TimeLimits implements Framework {
    private static final String TIME = "JLjava/util/concurrent/TimeUnit;)";
    private static final String GET = "get(" + TIME + "Ljava/lang/Object;";
    private static final String SCHEDULE = "schedule(Ljava/lang/Runnable;" + TIME + "Ljava/util/concurrent/ScheduledFuture;";
    private static final String AWAIT = "awaitTermination(" + TIME + "Z";
    private static final String ASSERT_TIMEOUT = "org.junit.jupiter.api.AssertTimeout";

    /** For each {@code assertTimeout} that is under way: its start on the real clock and on ours, and its limit. */
    private final ThreadLocal<Deque<long[]>> asserting = new ThreadLocal<>();

    @Override
    public List<Hook> hooks() {
        return Arrays.asList(
                Hook.onCalls("org.junit.internal.runners.statements.FailOnTimeout", GET),
                Hook.onCalls("org.junit.jupiter.engine.extension.TimeoutInvocation", SCHEDULE),
                Hook.onCalls("org.junit.jupiter.engine.extension.SameThreadTimeoutInvocation", SCHEDULE),
                Hook.onCalls("org.junit.jupiter.api.AssertTimeoutPreemptively", GET),
                Hook.onCalls("org.junit.jupiter.api.util.PreemptiveTimeoutUtils", GET),
                Hook.onCalls(ASSERT_TIMEOUT, GET),
                Hook.onCalls(ASSERT_TIMEOUT, "currentTimeMillis()J"),
                Hook.atStart(ASSERT_TIMEOUT, "assertTimeout", "asserting"),
                Hook.atEnd(ASSERT_TIMEOUT, "assertTimeout", "asserted"),
                Hook.onCalls("org.testng.internal.MethodInvocationHelper", AWAIT),
                Hook.onCalls("org.testng.internal.invokers.MethodInvocationHelper", AWAIT),
                Hook.onCalls("org.spockframework.runtime.extension.builtin.TimeoutInterceptor$1", "offer(Ljava/lang/Object;" + TIME + "Z"),
                Hook.onCalls("org.spockframework.runtime.extension.builtin.TimeoutInterceptor", "offer(Ljava/lang/Object;" + TIME + "Z"),
                // When Mockito's `timeout` runs out, its failure says nothing of time.
                Hook.atStart("org.mockito.internal.util.Timer", "start", "waiting"));
    }

    @Override
    public void hear(String event, Object receiver, Object[] arguments) {
        if (event.equals("asserting")) {
            if (asserting.get() == null) {
                asserting.set(new ArrayDeque<>());
            }
            long millis = arguments[0] == null ? Long.MAX_VALUE : ((Duration) arguments[0]).toMillis();
            asserting.get().push(new long[] {System.currentTimeMillis(), DifaLimits.currentTimeMillis(), millis});
        } else if (event.equals("asserted")) {
            long[] began = asserting.get().pop();
            if (System.currentTimeMillis() - began[0] > began[2] && DifaLimits.currentTimeMillis() - began[1] <= began[2]) {
                DifaLimits.noteOverrun();
            }
        } else {
            RunningTest test = RunningTest.onThisThread();
            if (test != null) {
                test.verdict.hasWaitedForMock = true;
            }
        }
    }
}
