package difa;

import java.util.IdentityHashMap;
import java.util.Map;

/**
 * Marks where tests begin and end, for a program that runs many in one JVM without a test framework.
 *
 * <pre>{@code
 * Difa.begin(file.getName());
 * boolean passed = check(file);
 * Difa.end(passed);
 * }</pre>
 *
 * <p>Without the agent these methods do nothing. They never throw.
 */
public final class Difa {
    private static final boolean HAS_AGENT = hasAgent();

    /** The handle of the test that each thread has begun. Guarded by itself. */
    private static final Map<Thread, Integer> RUNNING = new IdentityHashMap<>();

    private Difa() {}

    /**
     * Begins a test on this thread. If the thread's last test is still running, that one ends with an unknown outcome.
     *
     * @param name the test's name; a test of the same name in the store is replaced
     */
    public static void begin(String name) {
        if (HAS_AGENT) {
            synchronized (RUNNING) {
                finish(RUNNING.remove(Thread.currentThread()), DifaTests.UNKNOWN);
                RUNNING.put(Thread.currentThread(), DifaTests.begin(name == null || name.isEmpty() ? "unnamed" : name));
            }
        }
    }

    /**
     * Ends the test that this thread began, or else the only test that is running.
     *
     * @param passed the test's verdict
     */
    public static void end(boolean passed) {
        if (HAS_AGENT) {
            synchronized (RUNNING) {
                Thread owner = RUNNING.size() == 1 ? RUNNING.keySet().iterator().next() : Thread.currentThread();
                finish(RUNNING.remove(owner), passed ? DifaTests.PASS : DifaTests.FAIL);
            }
        }
    }

    private static void finish(Integer test, int outcome) {
        if (test != null) {
            DifaTests.end(test, outcome);
        }
    }

    private static boolean hasAgent() {
        try {
            Class.forName("java.lang.DifaTests", false, null);
            return true;
        } catch (ClassNotFoundException absent) {
            return false;
        }
    }
}
