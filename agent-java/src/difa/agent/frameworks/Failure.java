package difa.agent.frameworks;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** The exception that a framework is reporting on this thread, and its text for the store. */
final class Failure {
    private static final int MAX_MESSAGE = 4000;
    private static final int MAX_FRAMES = 200;
    private static final int MAX_CAUSES = 8;

    /** What starts a test, and so ends every trace alike. */
    private static final String[] LAUNCHERS = {
        "java.", "jdk.", "sun.", "junit.", "org.junit.", "org.testng.", "org.apache.maven.", "org.gradle.", "worker.org.gradle.", "com.sun.proxy.",
    };

    private static final ThreadLocal<Throwable> REPORTED = new ThreadLocal<>();

    private Failure() {}

    /** It holds until the hook returns. Null clears it. */
    static void setReported(Object thrown) {
        REPORTED.set((Throwable) thrown);
    }

    static Throwable reported() {
        return REPORTED.get();
    }

    /** The test must have ended, as the exception's methods may be the program's, which would add to its profile. */
    static void save(String test, Throwable thrown) {
        if (thrown == null) {
            return;
        }
        String message = thrown.getClass().getName();
        StringBuilder trace = new StringBuilder();
        try {
            message = shortened(thrown);
            Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
            for (Throwable cause = thrown; cause != null && seen.size() < MAX_CAUSES && seen.add(cause); cause = cause.getCause()) {
                if (cause != thrown) {
                    trace.append("Caused by: ").append(shortened(cause).replace('\n', ' ').replace('\r', ' ')).append('\n');
                }
                appendFrames(cause.getStackTrace(), trace);
            }
        } catch (Throwable fromItsOwnMethods) {
            // What has been read so far is still true.
        }
        DifaTests.describeFailure(test, message, trace.toString());
    }

    private static String shortened(Throwable thrown) {
        String text = thrown.toString();
        return text.length() > MAX_MESSAGE ? text.substring(0, MAX_MESSAGE) + "..." : text;
    }

    private static void appendFrames(StackTraceElement[] frames, StringBuilder trace) {
        int end = frames.length;
        while (end > 0 && isOfLauncher(frames[end - 1].getClassName())) {
            end--;
        }
        for (int index = 0; index < Math.min(end == 0 ? frames.length : end, MAX_FRAMES); index++) {
            trace.append("\tat ").append(frames[index]).append('\n');
        }
    }

    private static boolean isOfLauncher(String className) {
        for (String prefix : LAUNCHERS) {
            if (className.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
