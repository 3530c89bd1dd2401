package java.lang;

import java.util.Arrays;
import jdk.internal.vm.annotation.DontInline;

/**
 * Finds each thread's probe, and puts the threads' events into one order.
 *
 * <p>A thread hands over its events before anything that could let another thread see its work. One thread, the
 * <em>solo</em>, is excused: instead, every other thread hands over the solo's events ahead of its own. So an event
 * always follows those that happened before it, and a program with one busy thread pays one comparison.
 */
final class DifaThreads {
    static final Object LOCK = new Object();

    /** Small, as there may be very many threads. A buffer grows each time that it fills. */
    private static final int FIRST_BUFFER_WORDS = 64;

    private static final int LARGEST_BUFFER_WORDS = 16 << 10;
    private static final int TURNS_TO_BECOME_SOLO = 256;

    static volatile DifaProbe solo;

    /** The probe that is found without a search. */
    private static DifaProbe busiest = new DifaProbe(null, 0, null);

    /** Read without the lock: a search that fails is repeated with it. */
    private static DifaProbe[] buckets = new DifaProbe[16];

    private static int count;
    private static int lastNumber;
    private static DifaProbe lastPublisher;
    private static int turns;

    private DifaThreads() {}

    static DifaProbe current() {
        DifaProbe probe = busiest;
        return probe.thread == Thread.currentThread() ? probe : search(Thread.currentThread());
    }

    @DontInline
    private static DifaProbe search(Thread thread) {
        DifaProbe probe = find(thread);
        return probe != null ? probe : register(thread);
    }

    private static DifaProbe find(Thread thread) {
        DifaProbe[] table = buckets;
        DifaProbe probe = table[System.identityHashCode(thread) & table.length - 1];
        while (probe != null && probe.thread != thread) {
            probe = probe.next;
        }
        return probe;
    }

    private static DifaProbe register(Thread thread) {
        int inheritedTest = DifaTests.inheritedTest();
        synchronized (LOCK) {
            DifaProbe probe = find(thread);
            if (probe == null) {
                if (count >= buckets.length) {
                    dropEndedThreads();
                }
                probe = new DifaProbe(thread, ++lastNumber, new int[FIRST_BUFFER_WORDS]);
                if (inheritedTest != 0) {
                    DifaNative.threadStarted(probe.number, inheritedTest);
                }
                insert(probe, buckets);
                if (solo == null) {
                    solo = busiest = probe;
                }
            }
            return probe;
        }
    }

    private static void insert(DifaProbe probe, DifaProbe[] table) {
        int bucket = System.identityHashCode(probe.thread) & table.length - 1;
        probe.next = table[bucket];
        table[bucket] = probe;
        count++;
    }

    private static void dropEndedThreads() {
        DifaProbe[] alive = new DifaProbe[count];
        int aliveCount = 0;
        for (DifaProbe first : buckets) {
            for (DifaProbe probe = first; probe != null; probe = probe.next) {
                if (probe.thread.isAlive()) {
                    alive[aliveCount++] = probe;
                } else {
                    drainAfterSolo(probe);
                    DifaNative.threadEnded(probe.number);
                }
            }
        }
        DifaProbe[] table = new DifaProbe[Math.max(16, Integer.highestOneBit(aliveCount) * 4)];
        count = 0;
        for (int index = 0; index < aliveCount; index++) {
            insert(alive[index], table);
        }
        buckets = table;
    }

    /** Empties the current thread's full buffer, and writes one word or two into it. */
    @DontInline
    static void empty(DifaProbe probe, int first, int second) {
        synchronized (LOCK) {
            drainAfterSolo(probe);
            int[] words = probe.words.length < LARGEST_BUFFER_WORDS ? larger(probe.words) : probe.words;
            Arrays.fill(words, 0);
            words[0] = first;
            words[1] = second;
            probe.words = words;
            probe.taken = 0;
            probe.position = second == 0 ? 1 : 2;
            busiest = probe;
        }
    }

    private static int[] larger(int[] words) {
        try {
            return new int[words.length * 4];
        } catch (OutOfMemoryError full) {
            return words;
        }
    }

    /** Writes a word for a thread that is not the solo, and hands over its events. */
    @DontInline
    static void publish(DifaProbe probe, int word) {
        probe.path(word);
        try {
            synchronized (LOCK) {
                drainAfterSolo(probe);
                turns = lastPublisher == probe ? turns + 1 : 0;
                lastPublisher = probe;
                if (turns >= TURNS_TO_BECOME_SOLO) {
                    becomeSolo(probe);
                }
            }
        } catch (StackOverflowError overflow) {
            // The event is written, so the probe must not fail. The program will overflow by itself soon enough.
        }
    }

    private static void becomeSolo(DifaProbe probe) {
        DifaProbe former = solo;
        solo = busiest = probe;
        // The former solo may just have seen that it was one. Give its last words time to leave its processor.
        for (long start = System.nanoTime(); System.nanoTime() - start < 2_000; ) {
            drain(former);
        }
        drain(former);
    }

    private static void drainAfterSolo(DifaProbe probe) {
        drain(solo);
        drain(probe);
    }

    private static void drain(DifaProbe probe) {
        int position = probe.position;
        if (position > probe.taken) {
            probe.taken += DifaNative.addEvents(probe.number, probe.words, probe.taken, position);
        }
    }

    /** Hands over every thread's events. The native library calls this as the JVM ends. */
    static void drainAll() {
        synchronized (LOCK) {
            for (DifaProbe first : buckets) {
                for (DifaProbe probe = first; probe != null; probe = probe.next) {
                    drainAfterSolo(probe);
                }
            }
        }
    }
}
