package difa.agent;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.TimeUnit;

/** One call of {@code main}. It ends as a JVM would: at an exit, or when its last thread that is no daemon ends. */
final class ReuseTest implements Runnable {
    private static final long UNWIND_MILLIS = 500;
    private static final long POLL_MILLIS = 5;
    /** One group for all tests, as a group's parent keeps it for ever before Java 19. */
    private static final ThreadGroup THREADS = new ThreadGroup("main") {
        @Override
        public void uncaughtException(Thread thread, Throwable thrown) {
            if (!(thrown instanceof Exit)) {
                super.uncaughtException(thread, thrown);
            }
        }
    };
    /** Given up when a test fills the heap, so that there is room to end it. */
    private static volatile byte[] reserve = new byte[2 << 20];
    /** Resolved now, since that takes memory and they are needed before the reserve is free. */
    private static final Class<?>[] NEEDED_WITH_FULL_HEAP = {Throwable.class, OutOfMemoryError.class};

    private final String name;
    private final ReuseTarget target;
    private final String[] arguments;
    private final ReuseStreams streams;
    private final Thread main = new Thread(THREADS, this, "main");
    private final CountDownLatch begun = new CountDownLatch(1);
    private final CountDownLatch mainIsOver = new CountDownLatch(1);
    private int handle;
    private int outcome;
    private volatile boolean hasEnded;
    private volatile boolean hasThrown;
    private volatile boolean hasSpoiledJvm;

    /** Unwinds a thread that asked to exit. */
    private static final class Exit extends Error {
        private static final long serialVersionUID = 1;
    }

    ReuseTest(String name, ReuseTarget target, String[] arguments, ReuseStreams streams) {
        this.name = name;
        this.target = target;
        this.arguments = arguments;
        this.streams = streams;
    }

    /** Returns the outcome. */
    int run(long limitMillis) throws InterruptedException {
        streams.beginTest();
        DifaExit.setHandler(this::exit);
        main.start();
        begun.await();
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(limitMillis);
        boolean isInTime = mainIsOver.await(limitMillis, TimeUnit.MILLISECONDS);
        for (Thread thread; isInTime && !hasEnded && (thread = anyUserThread()) != null; ) {
            thread.join(POLL_MILLIS);
            isInTime = System.nanoTime() - deadline < 0;
        }
        return end(!isInTime ? DifaTests.TIMEOUT : hasThrown ? DifaTests.FAIL : DifaTests.PASS);
    }

    /** Whether the next test would find no broken class, and no thread of this one still at work. */
    boolean leftJvmFit() throws InterruptedException {
        main.join(UNWIND_MILLIS);
        for (Thread thread : liveThreads()) {
            boolean isIdlePool = thread instanceof ForkJoinWorkerThread
                    && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool()
                    && ForkJoinPool.commonPool().isQuiescent();
            if (!isIdlePool) {
                thread.join(POLL_MILLIS);
                hasSpoiledJvm |= thread.isAlive();
            }
        }
        return !hasSpoiledJvm;
    }

    @Override
    public void run() {
        try {
            try {
                handle = DifaTests.begin(name);
            } finally {
                begun.countDown();
            }
            target.call(arguments);
        } catch (Throwable thrown) {
            if (thrown instanceof OutOfMemoryError) {
                reserve = null;
            }
            // A class whose initialiser failed stays unusable, and these errors may strike anywhere.
            hasSpoiledJvm |= thrown instanceof LinkageError || thrown instanceof VirtualMachineError;
            hasThrown = true;
            if (!hasEnded) {
                hasSpoiledJvm |= cameFromInitialiser(thrown);
                report(thrown);
            }
        } finally {
            mainIsOver.countDown();
        }
    }

    /** Prints what the launcher would, which has no frames below {@code main}. */
    private void report(Throwable thrown) {
        for (Throwable cause : causes(thrown)) {
            StackTraceElement[] frames = cause.getStackTrace();
            int end = frames.length;
            while (end > 0 && isHarness(frames[end - 1].getClassName())) {
                end--;
            }
            if (frames.length - end > 1) {
                cause.setStackTrace(Arrays.copyOf(frames, end));
            }
        }
        try {
            main.getUncaughtExceptionHandler().uncaughtException(main, thrown);
        } catch (Exit exitedFromHandler) {
            return;
        }
    }

    private void exit(int status) {
        // The operating system keeps only the low byte.
        end((status & 0xff) == 0 ? DifaTests.PASS : DifaTests.FAIL);
        Exit exit = new Exit();
        hasSpoiledJvm |= cameFromInitialiser(exit);
        mainIsOver.countDown();
        throw exit;
    }

    /** The first call decides the outcome. */
    private synchronized int end(int proposed) {
        if (!hasEnded) {
            outcome = proposed;
            hasEnded = true;
            streams.endTest();
            DifaTests.end(handle, outcome);
        }
        return outcome;
    }

    private static boolean cameFromInitialiser(Throwable thrown) {
        for (Throwable cause : causes(thrown)) {
            for (StackTraceElement frame : cause.getStackTrace()) {
                if (frame.getMethodName().equals("<clinit>")) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Stops at an exception whose methods are the program's, since calling them would add to its profile. */
    private static List<Throwable> causes(Throwable thrown) {
        List<Throwable> causes = new ArrayList<>();
        for (Throwable cause = thrown; cause != null && isPlain(cause) && !causes.contains(cause); ) {
            causes.add(cause);
            cause = cause.getCause();
        }
        return causes;
    }

    private static boolean isPlain(Throwable thrown) {
        try {
            Class<?> type = thrown.getClass();
            return type.getMethod("getCause").getDeclaringClass().getClassLoader() == null
                    && type.getMethod("getStackTrace").getDeclaringClass() == Throwable.class
                    && type.getMethod("equals", Object.class).getDeclaringClass() == Object.class;
        } catch (NoSuchMethodException | LinkageError unresolvable) {
            return false;
        }
    }

    private static boolean isHarness(String className) {
        return className.startsWith("difa.agent.Reuse") || className.contains(".reflect.")
                || className.equals("java.lang.Thread") || className.equals("java.lang.Class");
    }

    private static Thread anyUserThread() {
        for (Thread thread : liveThreads()) {
            if (!thread.isDaemon()) {
                return thread;
            }
        }
        return null;
    }

    private static Thread[] liveThreads() {
        Thread[] threads = new Thread[THREADS.activeCount() * 2 + 16];
        return Arrays.copyOf(threads, THREADS.enumerate(threads));
    }
}
