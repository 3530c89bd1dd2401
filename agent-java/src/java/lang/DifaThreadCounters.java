package java.lang;

/**
 * One thread's arrays of counters. It has a table of them for its own work, one for each static initialiser that it is
 * in, and while tests overlap one for each kind of task. {@code counters.rs} makes the arrays and reads them.
 */
final class DifaThreadCounters {
    private static final int USES_TO_BE_BUSIEST = 1 << 12;

    private static final int READS_BEFORE_DROP = 1 << 17;

    private final int thread;
    private Table own = new Table(0, null);
    private Table table = own;
    /** Each leads to the one before. */
    private Table tasks;
    /** How many framed methods are open, from the time that tasks are followed. */
    private int depth = -1;
    private int uses;
    private long reads;
    /** A framework's thread, or one that has begun a test, needs no task to tell whom it works for. */
    boolean runsTests = Thread.currentThread() == DifaCounters.MAIN;

    private DifaThreadCounters(int thread) {
        this.thread = thread;
    }

    static DifaThreadCounters current() {
        DifaProbe probe = DifaThreads.current();
        if (probe.counters == null) {
            probe.counters = new DifaThreadCounters(probe.number);
        }
        if (++probe.counters.uses % USES_TO_BE_BUSIEST == 0) {
            DifaThreads.busiest = probe;
        }
        return probe.counters;
    }

    long[] enter(int method, boolean isFramed) {
        if (!DifaCounters.followsTasks || runsTests) {
            return table.counters(thread, method);
        }
        depth = depth < 0 ? openFrames() : depth;
        if (depth == 0 && table.key >= 0 && table.key != method) {
            table = taskOf(method);
        }
        long[] counters = table.counters(thread, method);
        depth += isFramed ? 1 : 0;
        return counters;
    }

    void leave() {
        depth -= depth > 0 ? 1 : 0;
    }

    long[] beginInitializer(int method) {
        Table inner = new Table(-method, table);
        long[] counters = inner.counters(thread, method);
        table = inner;
        return counters;
    }

    /** It may be told twice, if the first time overflows the stack. */
    void endInitializer(int method) {
        if (table.key == -method) {
            table = table.next;
        }
        DifaNative.closeCounters(thread, -method);
    }

    /** Every array is read after each test, also those that no test uses any more. No method may still hold one that goes. */
    void dropArraysAtTimes(DifaCallers callers) {
        reads += own.size;
        if (reads < READS_BEFORE_DROP || !isAtOwnWork()) {
            return;
        }
        reads = 0;
        if (!callers.isAnyTraced()) {
            if (Thread.currentThread() == DifaCounters.MAIN) {
                DifaCounters.forgetArraysOfMain();
            }
            table = own = new Table(0, null);
            DifaNative.closeCounters(thread, 0);
        }
    }

    boolean isAtOwnWork() {
        return table == own;
    }

    private Table taskOf(int method) {
        Table task = tasks;
        while (task != null && task.key != method) {
            task = task.next;
        }
        return task != null ? task : (tasks = new Table(method, tasks));
    }

    /** Less the one that is being entered. */
    private static int openFrames() {
        int open = 0;
        boolean isCaller = false;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (DifaState.isTraced(frame.getClassName())) {
                open += isCaller && !frame.getMethodName().startsWith("<") ? 1 : 0;
                isCaller = true;
            }
        }
        return open;
    }

    /** From a method's id, which is never 0, to its array. */
    private static final class Table {
        /** As {@code TableKey} in {@code counters.rs}. */
        final int key;
        final Table next;
        private int[] methods = new int[8];
        private long[][] arrays = new long[8][];
        private int size;

        Table(int key, Table next) {
            this.key = key;
            this.next = next;
        }

        long[] counters(int thread, int method) {
            long[] known = arrays[slotOf(methods, method)];
            return known != null ? known : add(thread, method);
        }

        private long[] add(int thread, int method) {
            long[] counters = DifaNative.counters(thread, key, method);
            if (counters == null) {
                throw new OutOfMemoryError("Java heap space");
            }
            if (2 * size >= methods.length) {
                grow();
            }
            int slot = slotOf(methods, method);
            methods[slot] = method;
            arrays[slot] = counters;
            size++;
            return counters;
        }

        private void grow() {
            int[] moreMethods = new int[2 * methods.length];
            long[][] moreArrays = new long[moreMethods.length][];
            for (int index = 0; index < methods.length; index++) {
                if (methods[index] != 0) {
                    int slot = slotOf(moreMethods, methods[index]);
                    moreMethods[slot] = methods[index];
                    moreArrays[slot] = arrays[index];
                }
            }
            methods = moreMethods;
            arrays = moreArrays;
        }

        private static int slotOf(int[] methods, int method) {
            int slot = method * 0x9e3779b9 >>> 10 & methods.length - 1;
            while (methods[slot] != method && methods[slot] != 0) {
                slot = slot + 1 & methods.length - 1;
            }
            return slot;
        }
    }
}
