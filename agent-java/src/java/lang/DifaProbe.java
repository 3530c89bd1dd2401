package java.lang;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.internal.vm.annotation.DontInline;

/**
 * One thread's events, and the probes that write them. Internal: rewritten classes call it.
 *
 * <p>Any call can overflow the stack, so a probe makes all its calls first and then writes its event whole. None takes a
 * monitor, at which a virtual thread would be unmounted. The native library reads and writes the fields too:
 * {@code threads.rs} says when, and why the threads' events then come in a right order.
 */
public final class DifaProbe extends WeakReference<Thread> {
    /** As in {@code difa_trace::event}. */
    private static final int OPERAND = 1 << 31;

    static final int FLAG = 1 << 30;

    private static final int VALUE = 1 << 30;

    private static final int NOTICE = VALUE;

    private static final int NOTICE_WORDS = 5;

    /** A method of the program may take the same long array in every call. */
    private static final int MOST_VARIABLE_ARGUMENTS = 16;

    private static final boolean ORDERS_THREADS = DifaNative.ordersThreads();

    /** Small, as there may be very many threads. A buffer grows each time that it fills. */
    private static final int FIRST_BUFFER_WORDS = 64;

    /** The thread's identity hash. */
    final int hash;

    int number;

    /** Zero past what has been written, so that another thread can tell how far it may read. */
    private int[] words = new int[FIRST_BUFFER_WORDS];

    private int position;

    /** The thread need not hand over its events where it releases, and only sets {@link #released}. */
    private boolean mayMark;

    private final AtomicInteger released = new AtomicInteger();

    /** The stack overflowed in the middle of a release. */
    private boolean hasLostOrder;

    /** Each frame keeps its own depth, and reports it with an exception, as frames above it may have left unseen. */
    public int depth;

    /** Ticks when {@link DifaSeenValues} must forget what this thread has reported. */
    long valueClock = DifaSeenValues.newClock();

    /** For {@link DifaObjects}, where threads would contend for it. */
    int findsInRing;
    /** Null until the thread runs a method with counters. */
    DifaThreadCounters counters;
    /** What the collector was last told of the thread, if that still holds. */
    String scope;

    DifaProbe(Thread thread, int hash) {
        super(thread);
        this.hash = hash;
    }

    public static DifaProbe enter(int marker) {
        DifaProbe probe = DifaThreads.current();
        probe.path(marker);
        probe.depth++;
        return probe;
    }

    @DontInline
    public static DifaProbe enter(Object self, int marker) {
        DifaProbe probe = DifaThreads.current();
        probe.write(OPERAND | DifaObjects.idOf(self, probe), marker);
        probe.depth++;
        return probe;
    }

    public void path(int word) {
        int at = position;
        int[] buffer = words;
        if (at >= 0 && at < buffer.length) {
            buffer[at] = word;
            position = at + 1;
        } else {
            emptyAndWrite(word, 0);
        }
    }

    private void write(int first, int second) {
        int at = position;
        int[] buffer = words;
        if (at >= 0 && at < buffer.length - 1) {
            buffer[at] = first;
            buffer[at + 1] = second;
            position = at + 2;
        } else {
            emptyAndWrite(first, second);
        }
    }

    /** Writes one word or two. */
    @DontInline
    private void emptyAndWrite(int first, int second) {
        DifaNative.empty(number);
        words[0] = first;
        words[1] = second;
        position = second == 0 ? 1 : 2;
        DifaThreads.busiest = this;
    }

    /** Ends a path before something that may let another thread see this one's work. */
    @DontInline
    public void release(int path) {
        path(path);
        try {
            if (hasLostOrder) {
                DifaNative.fault("a StackOverflowError in the agent may have put the threads' events out of order");
                hasLostOrder = false;
            }
            if (mayMark) {
                released.lazySet(position);
            } else if (DifaNative.release(number)) {
                DifaThreads.busiest = this;
            }
        } catch (StackOverflowError overflow) {
            // The event is written, so the probe must not fail. The next release with more room says so.
            hasLostOrder = true;
        }
    }

    public void exit(int path, int frameDepth) {
        if (ORDERS_THREADS) {
            release(path);
        } else {
            path(path);
        }
        depth = frameDepth - 1;
    }

    @DontInline
    public static void caught(Throwable thrown, DifaProbe probe, int marker, int path, int frameDepth) {
        boolean isExhausted = thrown instanceof VirtualMachineError;
        if (isExhausted) {
            DifaTests.wasExhausted = true;
        }
        probe.write(OPERAND | path, OPERAND | frameDepth | (isExhausted ? FLAG : 0));
        probe.exit(marker, frameDepth + 1);
    }

    @DontInline
    public static void unwind(Throwable thrown, DifaProbe probe, int marker, int path, int frameDepth) {
        caught(thrown, probe, marker, path, frameDepth);
        probe.depth = frameDepth - 1;
    }

    @DontInline
    public static void object(Object object, DifaProbe probe) {
        probe.path(OPERAND | DifaObjects.idOf(object, probe));
    }

    @DontInline
    public static void element(Object array, int index, DifaProbe probe) {
        probe.write(OPERAND | DifaObjects.idOf(array, probe), OPERAND | index);
    }

    /** Immutable objects get an id only from a traced constructor call, as nothing else can give them contents. */
    @DontInline
    public static void argument(Object object, DifaProbe probe) {
        boolean isImmutable = DifaValues.isImmutable(object);
        probe.path(OPERAND | (isImmutable ? FLAG | DifaObjects.findImmutable(object, probe) : DifaObjects.idOf(object, probe)));
    }

    @DontInline
    public static void lookup(Object object, DifaProbe probe) {
        boolean isImmutable = DifaValues.isImmutable(object);
        probe.path(OPERAND | (isImmutable ? FLAG | DifaObjects.findImmutable(object, probe) : DifaObjects.find(object, probe)));
    }

    @DontInline
    public static void array(Object array, DifaProbe probe) {
        if (array != null) {
            DifaNotices.holdsElements((Object[]) array, 1, probe);
        }
        argument(array, probe);
    }

    @DontInline
    public static void shortArray(Object array, DifaProbe probe) {
        if (array != null && ((Object[]) array).length <= MOST_VARIABLE_ARGUMENTS) {
            for (Object element : (Object[]) array) {
                DifaNotices.holds(array, element, probe);
            }
        }
        argument(array, probe);
    }

    @DontInline
    public static void member(Object holder, Object member, DifaProbe probe) {
        DifaNotices.holds(holder, member, probe);
    }

    @DontInline
    public static void consumed(Object object, DifaProbe probe) {
        if (DifaNotices.mayChange(object)) {
            probe.notice(DifaObjects.idOf(object, probe), 0, 0, DifaNotices.CONSUMES);
        }
    }

    void notice(int first, int second, int third, int kind) {
        if (position < 0 || position > words.length - NOTICE_WORDS) {
            DifaNative.empty(number);
            DifaThreads.busiest = this;
        }
        int at = position;
        int[] buffer = words;
        buffer[at] = OPERAND | first;
        buffer[at + 1] = OPERAND | second;
        buffer[at + 2] = OPERAND | third;
        buffer[at + 3] = OPERAND | kind;
        buffer[at + 4] = NOTICE;
        position = at + NOTICE_WORDS;
    }

    public static void presence(Object object, DifaProbe probe) {
        probe.path(OPERAND | (object == null ? 0 : DifaObjects.NO_ID));
    }

    void value(int report, int method) {
        write(OPERAND | report, VALUE | method);
    }

    public static void number(int number, DifaProbe probe) {
        probe.path(OPERAND | number);
    }
}
