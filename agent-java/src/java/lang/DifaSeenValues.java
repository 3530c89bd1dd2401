package java.lang;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.vm.annotation.DontInline;

/**
 * Spares the collector the repeats of a class of values at a site. A repeat that gets through changes no row, but in a hot
 * loop it costs much: the collector cannot replay the loop from memory.
 *
 * <p>What a thread has reported holds only while its work counts for the same test. So a key is a 64-bit hash of the site, the
 * family, the thread and two clocks, and a tick of either clock makes all the thread's keys miss.
 */
final class DifaSeenValues {
    private static final int SLOT_BITS = 14;
    private static final int CLASS_BITS = 12;
    private static final int CLASSES = (1 << CLASS_BITS) - 1;

    /**
     * At a key's highest bits, or in the neighbouring slot: its other bits, above the classes that have been reported. Threads
     * share it without a lock: one that loses a race only reports again.
     */
    private static final long[] REPORTED = new long[1 << SLOT_BITS];

    /** Each clock is kept multiplied by its step, so that a probe has only to add it. */
    private static final long THREAD_TICK = 0xC2B2AE3D27D4EB4FL;

    private static final long BOUNDARY_TICK = 0xA24BAED4963EE407L;

    private static final AtomicLong BOUNDARIES = new AtomicLong();
    private static final AtomicLong LAST_THREAD = new AtomicLong();

    /** Until tests overlap: the one that is running, -1 while it begins, or 0. */
    private static final AtomicInteger ONLY_TEST = new AtomicInteger();

    private static volatile boolean haveTestsOverlapped;

    private DifaSeenValues() {}

    /** Where a new thread's clock starts. */
    static long newClock() {
        return LAST_THREAD.addAndGet(0xD6E8FEB86659FD93L);
    }

    static void forget(DifaProbe probe) {
        probe.valueClock += THREAD_TICK;
    }

    /** Among several tests, a thread whose stack was empty may have taken up another one's task. */
    static void stackWasEmpty(DifaProbe probe) {
        if (haveTestsOverlapped) {
            forget(probe);
        }
    }

    /** For when what the threads work for has changed. */
    static void forgetAll() {
        BOUNDARIES.addAndGet(BOUNDARY_TICK);
    }

    static void testBegins() {
        if (ONLY_TEST.getAndSet(-1) != 0) {
            haveTestsOverlapped = true;
        }
    }

    static void testHasBegun(int test) {
        ONLY_TEST.set(test);
        forgetAll();
    }

    static void testHasEnded(int test) {
        ONLY_TEST.compareAndSet(test, 0);
        forgetAll();
    }

    /** {@code classes} has 15 bits: those of the family, then one for each class. */
    static void note(int classes, DifaProbe probe, int method, int site) {
        int report = (site & 0xFFFF) << 15 | classes;
        long key = ((long) method << 32 | report >>> CLASS_BITS) * 0x9E3779B97F4A7C15L + BOUNDARIES.get() + probe.valueClock;
        if (!has(REPORTED[(int) (key >>> 64 - SLOT_BITS)], key, classes & CLASSES)) {
            send(probe, report, method, key);
        }
    }

    private static boolean has(long entry, long key, int classes) {
        return (entry & (~CLASSES | classes)) == (key << CLASS_BITS | classes);
    }

    @DontInline
    private static void send(DifaProbe probe, int report, int method, long key) {
        int slot = (int) (key >>> 64 - SLOT_BITS);
        long own = REPORTED[slot];
        long neighbour = REPORTED[slot ^ 1];
        if (has(neighbour, key, report & CLASSES)) {
            return;
        }
        probe.value(report, method);
        if (has(own, key, 0)) {
            REPORTED[slot] = own | report & CLASSES;
        } else if (has(neighbour, key, 0)) {
            REPORTED[slot ^ 1] = neighbour | report & CLASSES;
        } else {
            REPORTED[slot ^ 1] = own;
            REPORTED[slot] = key << CLASS_BITS | report & CLASSES;
        }
    }
}
