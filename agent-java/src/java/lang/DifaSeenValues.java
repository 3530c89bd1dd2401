package java.lang;

import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.vm.annotation.DontInline;

/**
 * Spares the collector the repeats of a class of values at a site. A repeat that gets through does no harm.
 *
 * <p>What a thread has reported holds only while its work counts for the same test. So an entry is a 64-bit hash of the report,
 * the thread and two clocks, and a tick of either clock makes all the thread's entries miss.
 */
final class DifaSeenValues {
    private static final int SLOT_BITS = 12;

    /** Threads share it without a lock: one that loses a race only reports again. */
    private static final long[] REPORTED = new long[1 << SLOT_BITS];

    /** Each clock is kept multiplied by its step, so that a probe has only to add it. */
    private static final long THREAD_TICK = 0xC2B2AE3D27D4EB4FL;

    private static final AtomicLong BOUNDARIES = new AtomicLong(THREAD_TICK << 32);
    private static final AtomicLong LAST_THREAD = new AtomicLong();

    private DifaSeenValues() {}

    /** Where a new thread's clock starts. */
    static long newClock() {
        return LAST_THREAD.addAndGet(0xD6E8FEB86659FD93L);
    }

    static void forget(DifaProbe probe) {
        probe.valueClock += THREAD_TICK;
    }

    /** For when a test or a set-up has begun or ended. */
    static void forgetAll() {
        BOUNDARIES.addAndGet(THREAD_TICK << 32);
    }

    /** {@code classes} has 15 bits: those of the family, then one for each class. */
    static void note(int classes, DifaProbe probe, int method, int site) {
        int report = (site & 0xFFFF) << 15 | classes;
        long entry = ((long) method << 32 | report) * 0x9E3779B97F4A7C15L + BOUNDARIES.get() + probe.valueClock;
        int slot = (int) (entry >>> 64 - SLOT_BITS);
        if (REPORTED[slot] != entry) {
            send(probe, report, method, slot, entry);
        }
    }

    @DontInline
    private static void send(DifaProbe probe, int report, int method, int slot, long entry) {
        probe.value(report, method);
        REPORTED[slot] = entry;
    }
}
