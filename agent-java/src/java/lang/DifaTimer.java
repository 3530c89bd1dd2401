package java.lang;

import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** A framework's task that stops a test, and that is put off for as long as its limit is extended. */
final class DifaTimer extends FutureTask<Object> implements ScheduledFuture<Object> {
    private final ScheduledExecutorService executor;
    private final DifaLimits limit;
    private volatile ScheduledFuture<?> next;

    private DifaTimer(ScheduledExecutorService executor, Runnable stopTest, long nanos) {
        super(stopTest, null);
        this.executor = executor;
        limit = new DifaLimits(nanos);
    }

    static ScheduledFuture<?> start(ScheduledExecutorService executor, Runnable stopTest, long nanos) {
        DifaTimer timer = new DifaTimer(executor, stopTest, nanos);
        synchronized (timer) {
            timer.next = executor.schedule(timer, nanos, TimeUnit.NANOSECONDS);
        }
        return timer;
    }

    @Override
    public synchronized void run() {
        long more = isCancelled() ? 0 : limit.extend();
        if (more > 0) {
            next = executor.schedule(this, more, TimeUnit.NANOSECONDS);
        } else {
            super.run();
        }
    }

    /** Jupiter's executor waits for pending tasks when it is shut down. */
    @Override
    public synchronized boolean cancel(boolean mayInterrupt) {
        next.cancel(false);
        return super.cancel(mayInterrupt);
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return next.getDelay(unit);
    }

    @Override
    public int compareTo(Delayed other) {
        return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
}
