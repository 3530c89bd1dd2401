package difa.agent;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * The main class under {@code run --reuse-jvm}: calls the program's {@code main} once for each item. The runner's
 * {@code reuse.rs} describes what the two sides say to each other.
 */
public final class Reuse {
    private Reuse() {}

    /** Takes the exchange's folder, a test's limit in milliseconds, and {@code class NAME} or {@code jar PATH}. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path folder = Paths.get(arguments[0]);
        long limitMillis = Long.parseLong(arguments[1]);
        ReuseTarget target;
        try {
            target = arguments[2].equals("jar") ? ReuseTarget.ofJar(arguments[3]) : ReuseTarget.ofClass(arguments[3]);
        } catch (ReuseTarget.Unusable unusable) {
            System.err.println(unusable.getMessage());
            System.exit(1);
            return;
        }
        Hooks.install("java/lang/Runtime", "exit", "(I)V", "java/lang/DifaExit", "beforeExit");
        Hooks.install("java/lang/Runtime", "halt", "(I)V", "java/lang/DifaExit", "beforeExit");
        ReuseStreams streams = new ReuseStreams();
        boolean hasTimedOut = false;
        try (InputStream go = new FileInputStream(folder.resolve("go").toFile());
                OutputStream replies = new FileOutputStream(folder.resolve("replies").toFile())) {
            replies.write('r');
            boolean isFit = true;
            while (isFit && go.read() >= 0) {
                byte[] request = Files.readAllBytes(folder.resolve("request"));
                String name = words(request, StandardCharsets.UTF_8)[0];
                String[] words = words(request, argumentEncoding());
                ReuseTest test = new ReuseTest(name, target, Arrays.copyOfRange(words, 1, words.length), streams);
                int outcome = test.run(limitMillis);
                hasTimedOut = outcome == DifaTests.TIMEOUT;
                isFit = !hasTimedOut && test.leftJvmFit();
                // Were the next test to kill the JVM, it would take an unsaved profile with it.
                DifaTests.awaitSaved();
                char reply = outcome == DifaTests.PASS ? 'p' : hasTimedOut ? 't' : 'f';
                replies.write(isFit ? reply : Character.toUpperCase(reply));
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
