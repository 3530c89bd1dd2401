package java.lang;

import java.lang.ref.WeakReference;
import jdk.internal.vm.annotation.DontInline;

/**
 * Exact, dense ids for objects, which do not keep them alive.
 *
 * <p>The hash table holds only numbers, and the weak references lie in order of id, so that a new object costs the
 * garbage collector little. Between sweeps a table only gains entries, which lets threads read it without a lock.
 */
final class DifaObjects {
    /** As in {@code difa_trace::event}; null is 0. */
    static final int NO_ID = 1;

    private static final int FIRST_ID = 2;
    private static final int MOST_IDS = 1 << 28;
    private static final int LARGE_TABLE = 1 << 20;
    private static final int SKIPPED_WHEN_FULL = 1 << 20;

    /** At the peak, during a sweep. */
    private static final int BYTES_FOR_EACH_ID = 96;

    /** Made ahead, as there may be no room for it when it is needed. */
    private static final String HEAP_IS_FULL = "the heap had no room for the agent's table of objects: raise -Xmx";

    /** Replaces cleared references before a sweep allocates, as they take more room than it needs. */
    private static final WeakReference<?> DEAD = new WeakReference<>(null);

    private static DifaObjects table = new DifaObjects(1 << 14);

    /** Ids that can be given out, last first. Guarded by the lock, as are the fields below. */
    private static int[] free = new int[0];

    private static int freeCount;

    /** Found dead by the last sweep. They wait for the next, as a path that is not yet reported may still name them. */
    private static int[] dying = new int[0];

    /**
     * After a sweep has found no room, each new try would force a full collection, so none is made for a while, or
     * until the next test.
     */
    private static int sweepsToSkip;

    private static int faultedTest = -1;
    private static long nextCollection = System.nanoTime();

    /** An identity hash in the high half and an id in the low half, by linear probing. At most half are in use. */
    private final long[] entries;

    private final WeakReference<?>[] references;

    private DifaObjects(int ids) {
        entries = new long[2 * ids];
        references = new WeakReference<?>[ids];
    }

    static int idOf(Object object) {
        int id = find(object);
        return id != NO_ID ? id : add(object);
    }

    static int find(Object object) {
        if (object == null) {
            return 0;
        }
        int hash = System.identityHashCode(object);
        DifaObjects current = table;
        long[] entries = current.entries;
        for (int at = hash; ; at++) {
            long entry = entries[at & entries.length - 1];
            if ((int) (entry >>> 32) == hash) {
                WeakReference<?> reference = current.references[(int) entry];
                if (reference != null && reference.get() == object) {
                    return (int) entry;
                }
            }
            if (entry == 0) {
                return NO_ID;
            }
        }
    }

    @DontInline
    private static int add(Object object) {
        synchronized (DifaThreads.LOCK) {
            int id = find(object);
            try {
                if (id == NO_ID && (freeCount > 0 || sweep() || dying.length > 0 && sweep())) {
                    WeakReference<?> reference = new WeakReference<>(object);
                    long hash = System.identityHashCode(object);
                    id = free[--freeCount];
                    table.references[id] = reference;
                    table.insert(hash << 32 | id);
                }
            } catch (OutOfMemoryError full) {
                // The program may have room enough without us, so it must not see this error.
                sweepsToSkip = SKIPPED_WHEN_FULL;
            }
            if (id == NO_ID && faultedTest != DifaTests.lastTest) {
                faultedTest = DifaTests.lastTest;
                DifaNative.fault(HEAP_IS_FULL);
            }
            return id;
        }
    }

    private void insert(long entry) {
        int at = (int) (entry >>> 32);
        while (entries[at & entries.length - 1] != 0) {
            at++;
        }
        entries[at & entries.length - 1] = entry;
    }

    /** Frees the ids of dead objects, and grows the table if many objects are alive. */
    private static boolean sweep() {
        DifaObjects old = table;
        int size = old.references.length;
        if (sweepsToSkip > 0 && faultedTest == DifaTests.lastTest) {
            sweepsToSkip--;
            return false;
        }
        sweepsToSkip = 0;
        boolean isCrowded = old.isCrowded() && (!collectGarbageBeforeGrowing(size) || old.isCrowded());
        int nowDyingCount = 0;
        int unused = 0;
        for (int id = FIRST_ID; id < size; id++) {
            unused += old.references[id] == null ? 1 : 0;
            if (old.references[id] != null && old.references[id].get() == null) {
                old.references[id] = DEAD;
                nowDyingCount++;
            }
        }
        boolean grows = (isCrowded || unused < size / 16) && size < MOST_IDS && !growthPasses(size, 2.0 / 3);
        if (!grows && unused + nowDyingCount < size / 8) {
            sweepsToSkip = SKIPPED_WHEN_FULL;
            return false;
        }
        DifaObjects fresh = new DifaObjects(grows ? 2 * size : size);
        System.arraycopy(old.references, 0, fresh.references, 0, size);
        unused += fresh.references.length - size;
        // An id comes back two sweeps later at the soonest, so half are kept for the next, or it would have to grow.
        int[] nowFree = new int[Math.min(unused, (unused + nowDyingCount) / 2)];
        for (int id = FIRST_ID, at = nowFree.length; at > 0; id++) {
            if (fresh.references[id] == null) {
                nowFree[--at] = id;
            }
        }
        int[] nowDying = new int[nowDyingCount];
        for (int id = FIRST_ID, at = 0; at < nowDyingCount; id++) {
            if (fresh.references[id] == DEAD) {
                fresh.references[id] = null;
                nowDying[at++] = id;
            }
        }
        for (long entry : old.entries) {
            if (fresh.references[(int) entry] != null) {
                fresh.insert(entry);
            }
        }
        if (dying.length > 0) {
            DifaThreads.drainAll();
            DifaNative.bury(dying, dying.length);
        }
        table = fresh;
        free = nowFree;
        freeCount = nowFree.length;
        dying = nowDying;
        return freeCount > 0;
    }

    private boolean isCrowded() {
        int alive = 0;
        for (WeakReference<?> reference : references) {
            alive += reference != null && reference.get() != null ? 1 : 0;
        }
        // Frequent sweeps are better than a table for which there may be no room.
        return alive > (isHeapTight(references.length) ? references.length / 4 * 3 : references.length / 3);
    }

    private static boolean isHeapTight(int size) {
        return growthPasses(size, 0.25);
    }

    private static boolean growthPasses(int size, double shareOfHeap) {
        return 2L * size * BYTES_FOR_EACH_ID > shareOfHeap * Runtime.getRuntime().maxMemory();
    }

    /**
     * Garbage looks alive until it is collected, and a weak reference that has been promoted keeps it so for long. So a
     * large table grows only after a collection, unless those are taking a tenth of the time and there is room to spare.
     */
    private static boolean collectGarbageBeforeGrowing(int size) {
        long start = System.nanoTime();
        if (!isHeapTight(size) && (size < LARGE_TABLE || start - nextCollection < 0)) {
            return false;
        }
        System.gc();
        nextCollection = start + 10 * (System.nanoTime() - start);
        return true;
    }
}
