package java.lang;

import jdk.internal.vm.annotation.DontInline;

/** Finds each thread's probe. The native library has them all; this class caches some, and keeps no thread alive. */
final class DifaThreads {
    /** The probe that is found without a search. */
    static DifaProbe busiest = new DifaProbe(null, 0);

    /** A probe lies at its hash, or in the neighbouring slot. A thread that loses a race here only misses. */
    private static final DifaProbe[] RECENT = new DifaProbe[1 << 10];

    static {
        if (!DifaNative.prepareThreads(Runtime.getRuntime().maxMemory())) {
            throw new LinkageError("the agent's library does not match its jar");
        }
    }

    private DifaThreads() {}

    static DifaProbe current() {
        DifaProbe probe = busiest;
        return probe.get() == Thread.currentThread() ? probe : search(Thread.currentThread(), true);
    }

    /** Null unless a traced method is on the current thread's stack. */
    static DifaProbe inTracedCode() {
        DifaProbe probe = busiest;
        probe = probe.get() == Thread.currentThread() ? probe : search(Thread.currentThread(), false);
        return probe != null && probe.depth > 0 ? probe : null;
    }

    @DontInline
    private static DifaProbe search(Thread thread, boolean mayAdd) {
        int hash = System.identityHashCode(thread);
        int slot = hash & RECENT.length - 1;
        DifaProbe first = RECENT[slot];
        if (first != null && first.hash == hash && first.get() == thread) {
            return first;
        }
        DifaProbe probe = RECENT[slot ^ 1];
        if (probe != null && probe.hash == hash && probe.get() == thread) {
            return probe;
        }
        probe = DifaNative.probeOf(thread, hash);
        if (probe == null) {
            if (!mayAdd) {
                return null;
            }
            probe = new DifaProbe(thread, hash);
            if (!DifaNative.addThread(probe, thread, hash, DifaTests.inheritedTest())) {
                throw new OutOfMemoryError("no native memory for another thread");
            }
        }
        RECENT[slot ^ 1] = first == null ? RECENT[slot ^ 1] : first;
        RECENT[slot] = probe;
        return probe;
    }
}
