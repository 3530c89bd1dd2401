package difa.agent;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * The main class under {@code run --reuse-jvm}: calls the program's {@code main} once for each item. The runner's
 * {@code reuse.rs} is the other side.
 */
public final class Reuse {
    private Reuse() {}

    /** Takes a test's limit in milliseconds, and {@code class NAME} or {@code jar PATH}. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        long limitMillis = Long.parseLong(arguments[0]);
        ReuseTarget target;
        try {
            target = arguments[1].equals("jar") ? ReuseTarget.ofJar(arguments[2]) : ReuseTarget.ofClass(arguments[2]);
        } catch (ReuseTarget.Unusable unusable) {
            System.err.println(unusable.getMessage());
            System.exit(1);
            return;
        }
        Hooks.install("java/lang/Runtime", "exit", "(I)V", "java/lang/DifaExit", "beforeExit");
        Hooks.install("java/lang/Runtime", "halt", "(I)V", "java/lang/DifaExit", "beforeExit");
        ReuseStreams streams = new ReuseStreams();
        boolean hasTimedOut = false;
        try {
            boolean isFit = true;
            for (byte[] request; isFit && (request = DifaNative.nextItem()) != null; ) {
                String name = words(request, StandardCharsets.UTF_8)[0];
                String[] words = words(request, argumentEncoding());
                ReuseTest test = new ReuseTest(name, target, Arrays.copyOfRange(words, 1, words.length), streams);
                int outcome = test.run(limitMillis);
                hasTimedOut = outcome == DifaTests.TIMEOUT;
                isFit = !hasTimedOut && test.leftJvmFit();
                DifaNative.itemDone(outcome, isFit);
            }
        } finally {
            DifaExit.setHandler(null);
        }
        if (hasTimedOut) {
            // Shutdown hooks might wait for the thread that hangs.
            Runtime.getRuntime().halt(0);
        }
        System.exit(0);
    }

    private static String[] words(byte[] request, Charset encoding) {
        return new String(request, 0, request.length - 1, encoding).split("\0", -1);
    }

    /** What the launcher decodes a command line with, and the JDK encodes file names with. */
    private static Charset argumentEncoding() {
        return Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    }
}
