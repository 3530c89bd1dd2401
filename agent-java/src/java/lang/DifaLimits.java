package java.lang;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One time limit of a test framework, which is extended by as much as tracing may have cost, so that the test gets a
 * whole profile. Frameworks call the static methods in place of the JDK's. Internal; {@code TimeLimits} has the rest.
 */
public final class DifaLimits {
    /** The handles of the tests that have gone past a limit and were not stopped. */
    public static final Set<Integer> OVERRAN = ConcurrentHashMap.newKeySet();

    // A test that never ends keeps tracing busy too, so extensions must end.
    private static final long MOST_SLOWDOWN = 30;
    private static final long LEAST_ALLOWANCE = 10_000_000_000L;
    private static final long MOST_ALLOWANCE = 120_000_000_000L;

    private final int test = DifaTests.inheritedTest();
    private final long costBefore = DifaNative.tracingNanos(false);
    private final long allowance;
    private long granted;
    private boolean hasMarked;

    DifaLimits(long nanos) {
        allowance = Math.max(LEAST_ALLOWANCE, MOST_SLOWDOWN * Math.min(nanos, MOST_ALLOWANCE / MOST_SLOWDOWN));
    }

    /** The time is up. Returns how many more nanoseconds the test gets, or 0 if the framework is to stop it. */
    long extend() {
        long more = Math.min(DifaNative.tracingNanos(true) - costBefore, allowance) - granted;
        granted += more;
        if (more > 0) {
            hasMarked |= OVERRAN.add(test);
        } else if (hasMarked) {
            OVERRAN.remove(test);
        }
        return more;
    }

    public static Object get(Object future, long time, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long nanos = unit.toNanos(time);
        for (DifaLimits limit = new DifaLimits(nanos); ; ) {
            try {
                return ((Future<?>) future).get(nanos, TimeUnit.NANOSECONDS);
            } catch (TimeoutException late) {
                nanos = limit.extend();
                if (nanos == 0) {
                    throw late;
                }
            }
        }
    }

    public static boolean awaitTermination(Object executor, long time, TimeUnit unit) throws InterruptedException {
        long nanos = unit.toNanos(time);
        for (DifaLimits limit = new DifaLimits(nanos); !((ExecutorService) executor).awaitTermination(nanos, TimeUnit.NANOSECONDS); ) {
            nanos = limit.extend();
            if (nanos == 0) {
                return false;
            }
        }
        return true;
    }

    @SuppressWarnings("unchecked")
    public static boolean offer(Object queue, Object item, long time, TimeUnit unit) throws InterruptedException {
        long nanos = unit.toNanos(time);
        for (DifaLimits limit = new DifaLimits(nanos); !((SynchronousQueue<Object>) queue).offer(item, nanos, TimeUnit.NANOSECONDS); ) {
            nanos = limit.extend();
            if (nanos == 0) {
                return false;
            }
        }
        return true;
    }

    public static ScheduledFuture<?> schedule(Object executor, Runnable stopTest, long time, TimeUnit unit) {
        return DifaTimer.start((ScheduledExecutorService) executor, stopTest, unit.toNanos(time));
    }

    /** A clock that stands still for as long as tracing may have cost. */
    public static long currentTimeMillis() {
        return System.currentTimeMillis() - DifaNative.tracingNanos(true) / 1_000_000;
    }

    /** For a limit that is measured on that clock. */
    public static void noteOverrun() {
        OVERRAN.add(DifaTests.inheritedTest());
    }
}
