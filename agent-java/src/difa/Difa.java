package difa;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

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

    /** The handles of the tests that have begun and not ended. It takes no monitor, at which a virtual thread unmounts. */
    private static final Queue<Integer> RUNNING = new ConcurrentLinkedQueue<>();

    /** The test that this thread began last. */
    private static final ThreadLocal<Integer> OWN = new ThreadLocal<>();

    private Difa() {}

    /**
     * Begins a test on this thread. If the thread's last test is still running, that one ends with an unknown outcome.
     *
     * @param name the test's name; a test of the same name in the store is replaced
     */
    public static void begin(String name) {
        if (HAS_AGENT) {
            finish(OWN.get(), DifaTests.UNKNOWN);
            OWN.set(DifaTests.begin(name == null || name.isEmpty() ? "unnamed" : DifaTests.withoutSecrets(name)));
            RUNNING.add(OWN.get());
        }
    }

    /**
     * Ends the test that this thread began, or else the only test that is running. Returns once the test is saved.
     *
     * @param passed the test's verdict
     */
    public static void end(boolean passed) {
        if (HAS_AGENT) {
            Object[] running = RUNNING.toArray();
            finish(running.length == 1 ? (Integer) running[0] : OWN.get(), passed ? DifaTests.PASS : DifaTests.FAIL);
        }
    }

    private static void finish(Integer test, int outcome) {
        if (RUNNING.remove(test)) {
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
