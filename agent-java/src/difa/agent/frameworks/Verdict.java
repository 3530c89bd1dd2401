package difa.agent.frameworks;

import difa.agent.untraced.UntracedJvm;
import java.util.Properties;

/**
 * Keeps tracing from deciding whether a test meets its limits. A test that has needed an extension, has run out
 * of time while tracing was busy, or has failed after running out of stack or heap, of which tracing needs more, runs once
 * more in a JVM without the agent. Its framework then reports that outcome.
 */
final class Verdict {
    private static final String CUT_SHORT = "a limit of time or memory cut it short while it was traced, and it passed untraced";

    /** A test that mostly waited was not late because of us: tracing must have cost up to one part in so many. */
    private static final int PARTS = 5;

    private static final int MOST_CAUSES = 8;

    volatile boolean hasWaitedForMock;

    private final RunningTest test;
    private final long began = System.nanoTime();
    private final long costBefore = DifaNative.tracingNanos(false);
    private boolean hasRunUntraced;

    /** Null for a pass. */
    private Throwable untraced;

    Verdict(RunningTest test) {
        this.test = test;
    }

    /** The traced test has ended with this failure, or with null. */
    boolean isInDoubt(Throwable failure) {
        if (hasRunUntraced) {
            return true;
        }
        // A limit that was passed outside any test, as in a class's set-up, is tried with the next test.
        boolean hasOverrun = DifaLimits.OVERRAN.removeIf(handle -> handle == test.handle || !RunningTest.isRunning(handle));
        boolean mayBeLateByUs = isAboutTime(failure) && (DifaNative.tracingNanos(true) - costBefore) * PARTS >= System.nanoTime() - began;
        boolean wasExhausted = failure != null && DifaTests.wasExhausted || failure instanceof VirtualMachineError;
        return hasOverrun || mayBeLateByUs || wasExhausted;
    }

    /** The failure to report, or null. {@code request} names the test for {@code UntracedTest}. */
    Throwable settle(Throwable failure, Properties request) {
        if (!hasRunUntraced) {
            hasRunUntraced = true;
            // The wait counts for no test's duration.
            DifaTests.beginSetup(test.name.properties.getOrDefault("class", ""));
            try {
                String problem = UntracedJvm.run(request, System.nanoTime() - began);
                untraced = problem == null ? null : new AssertionError("it exceeded a limit of time or memory while traced, so it was run alone and untraced: " + problem);
            } finally {
                DifaTests.endSetup();
            }
            if (untraced != null) {
                untraced.setStackTrace(new StackTraceElement[0]);
            } else if (failure != null) {
                test.markIncomplete(CUT_SHORT);
            }
        }
        return untraced == null ? null : failure != null ? failure : untraced;
    }

    private boolean isAboutTime(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++, cause = cause.getCause()) {
            String type = cause.getClass().getName();
            if (type.matches(".*(Time[oO]ut|TimedOut)\\w*(Exception|Error)") || hasWaitedForMock && cause instanceof AssertionError) {
                return true;
            }
            // Old versions of JUnit 4, and Jupiter's assertions, have no type of their own for it.
            boolean isOfFramework = type.equals("java.lang.Exception") || type.startsWith("org.opentest4j.");
            if (isOfFramework && String.valueOf(cause.getMessage()).matches("(?s).*(timed out after|exceeded timeout of) \\d.*")) {
                return true;
            }
        }
        return false;
    }
}
