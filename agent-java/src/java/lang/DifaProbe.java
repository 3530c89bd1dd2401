package java.lang;

import jdk.internal.vm.annotation.DontInline;

/**
 * One thread's events, and the probes that write them. Internal: rewritten classes call it.
 *
 * <p>Any call can overflow the stack, so a probe makes all its calls first and then writes its event whole.
 */
public final class DifaProbe {
    /** As in {@code difa_trace::event}. */
    private static final int OPERAND = 1 << 31;

    private static final int FLAG = 1 << 30;

    private static final boolean ORDERS_THREADS = DifaNative.ordersThreads();

    final Thread thread;
    final int number;

    /** Zero past what has been written, so that another thread can tell how far it may read. */
    int[] words;

    int position;

    /** How many of the words the native library already has. Guarded by {@link DifaThreads#LOCK}. */
    int taken;

    /** The next probe in the same bucket of {@link DifaThreads}. */
    DifaProbe next;

    /** Each frame keeps its own depth, and reports it with an exception, as frames above it may have left unseen. */
    public int depth;

    DifaProbe(Thread thread, int number, int[] words) {
        this.thread = thread;
        this.number = number;
        this.words = words;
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
        probe.write(OPERAND | DifaObjects.idOf(self), marker);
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
            DifaThreads.empty(this, word, 0);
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
            DifaThreads.empty(this, first, second);
        }
    }

    /** Ends a path before something that may let another thread see this one's work. */
    @DontInline
    public void release(int path) {
        if (DifaThreads.solo == this) {
            path(path);
        } else {
            DifaThreads.publish(this, path);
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
        probe.path(OPERAND | DifaObjects.idOf(object));
    }

    @DontInline
    public static void element(Object array, int index, DifaProbe probe) {
        probe.write(OPERAND | DifaObjects.idOf(array), OPERAND | index);
    }

    /** Strings and boxes get an id only from a traced constructor call, as nothing else can give them contents. */
    @DontInline
    public static void argument(Object object, DifaProbe probe) {
        probe.path(OPERAND | (DifaValues.isImmutable(object) ? FLAG | DifaObjects.find(object) : DifaObjects.idOf(object)));
    }

    @DontInline
    public static void lookup(Object object, DifaProbe probe) {
        probe.path(OPERAND | (DifaValues.isImmutable(object) ? FLAG : 0) | DifaObjects.find(object));
    }

    public static void presence(Object object, DifaProbe probe) {
        probe.path(OPERAND | (object == null ? 0 : DifaObjects.NO_ID));
    }

    public static void number(int number, DifaProbe probe) {
        probe.path(OPERAND | number);
    }
}
