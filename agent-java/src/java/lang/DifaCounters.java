package java.lang;

import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;

/**
 * The probes of a method that counts its own blocks. Internal: rewritten classes call it.
 *
 * <p>Each thread has arrays of its own, so no count is lost in a race and each is known to be that thread's. The main
 * thread, which runs most tests, finds them at a constant place.
 */
public final class DifaCounters {
    static final Thread MAIN = Thread.currentThread();
    /** By the method's id. */
    private static final long[][] OF_MAIN = new long[DifaNative.hasCounters() ? (int) Math.min(1 << 18, Runtime.getRuntime().maxMemory() >> 10) : 0][];
    /** The main thread, unless it is in a static initialiser. */
    private static Thread direct = MAIN;
    /** From the time that tests first overlap. A thread that reads it late takes its task for the last one. */
    static boolean followsTasks;
    static boolean hasToldOfExhaustion;

    private DifaCounters() {}

    /** For a method that calls {@link #exit} when it returns or throws. */
    @ForceInline
    public static long[] enter(int method) {
        long[] counters = method < OF_MAIN.length ? OF_MAIN[method] : null;
        return counters != null && Thread.currentThread() == direct ? counters : find(method, true);
    }

    @ForceInline
    public static long[] enterUnframed(int method) {
        long[] counters = method < OF_MAIN.length ? OF_MAIN[method] : null;
        return counters != null && Thread.currentThread() == direct ? counters : find(method, false);
    }

    @ForceInline
    public static void exit() {
        if (followsTasks && Thread.currentThread() != MAIN) {
            DifaThreadCounters.current().leave();
        }
    }

    public static long[] enterInitializer(int method) {
        long[] counters = DifaThreadCounters.current().beginInitializer(method);
        if (Thread.currentThread() == MAIN) {
            direct = null;
        }
        return counters;
    }

    public static void exitInitializer(int method) {
        DifaThreadCounters thread = DifaThreadCounters.current();
        try {
            thread.endInitializer(method);
        } finally {
            if (Thread.currentThread() == MAIN && thread.isAtOwnWork()) {
                direct = MAIN;
            }
        }
    }

    public static void thrown(Throwable thrown) {
        if (thrown instanceof VirtualMachineError) {
            DifaTests.wasExhausted = true;
            if (!hasToldOfExhaustion) {
                DifaNative.noteExhaustion();
                hasToldOfExhaustion = true;
            }
        }
    }

    static void forgetArraysOfMain() {
        java.util.Arrays.fill(OF_MAIN, null);
    }

    @DontInline
    private static long[] find(int method, boolean isFramed) {
        long[] counters = DifaThreadCounters.current().enter(method, isFramed);
        if (Thread.currentThread() == direct && method < OF_MAIN.length) {
            OF_MAIN[method] = counters;
        }
        return counters;
    }
}
