package java.lang;

import java.security.AccessController;
import java.security.PrivilegedAction;

/** Parts a JVM's work into steps, its tests and the set-ups between them, and reports what each has left behind. */
final class DifaSteps implements PrivilegedAction<String> {
    // As `StepKind` in `step_log.rs`.
    private static final int TEST = 0;
    private static final int BEFORE_TESTS = 1;
    private static final int AFTER_TESTS = 2;
    private static final int SHARED_SETUP = 3;

    private static final Object LOCK = new Object();

    private static String scope = "";
    private static boolean hasScopeRunTest;
    private static boolean isInSetUp = true;
    private static boolean isFirst = true;
    private static int runningTests;

    private DifaSteps() {}

    static void scopeChanges(String next) {
        synchronized (LOCK) {
            if (!next.equals(scope) && runningTests == 0 && !next.startsWith(scope + "$")) {
                report(hasScopeRunTest && !scope.isEmpty() ? AFTER_TESTS : BEFORE_TESTS, 0, scope);
                hasScopeRunTest &= scope.startsWith(next + "$");
            }
            isInSetUp |= !next.equals(scope);
            scope = next;
        }
    }

    /** What runs between two tests of one class counts for the second, which spares reading everything twice. */
    static void testBegins() {
        synchronized (LOCK) {
            DifaCounters.followsTasks |= runningTests > 0;
            if (runningTests++ == 0 && isInSetUp) {
                report(BEFORE_TESTS, 0, scope);
            }
            isInSetUp = false;
            hasScopeRunTest = true;
        }
    }

    static void testEnds(int test) {
        synchronized (LOCK) {
            runningTests = Math.max(0, runningTests - 1);
            report(TEST, test, "");
        }
    }

    static void sharedSetupEnds() {
        synchronized (LOCK) {
            report(SHARED_SETUP, 0, "");
        }
    }

    private static void report(int kind, int test, String ofScope) {
        if (DifaState.isWatching && DifaInputs.beginOwnWork()) {
            try {
                DifaNative.endStep(kind, test, ofScope, read());
            } finally {
                DifaInputs.endOwnWork();
            }
        }
    }

    static String read() {
        return AccessController.doPrivileged(new DifaSteps());
    }

    /** Null if the state could not be read. */
    @Override
    public String run() {
        try {
            StringBuilder report = new StringBuilder();
            DifaSecrets.update();
            DifaState.report(report, isFirst);
            DifaDefaults.report(report);
            DifaDatabase.report(report);
            DifaKeys.moveTo(report);
            DifaLibraries.step++;
            isFirst = false;
            return report.toString();
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | VirtualMachineError failure) {
            return null;
        }
    }
}
