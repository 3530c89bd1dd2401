package difa.agent.untraced;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/** The main class of an {@link UntracedJvm}: reads which test to run, and writes how it ended. Internal. */
public final class UntracedTest {
    /** In a request, before the name of a parameter of the framework. */
    public static final String PARAMETER = "parameter.";

    static final String PROPERTY = "property.";
    static final String PASSED = "passed";

    private UntracedTest() {}

    public static Properties request(String framework, String test) {
        Properties request = new Properties();
        request.setProperty("framework", framework);
        request.setProperty("test", test);
        return request;
    }

    public static void main(String[] arguments) throws IOException {
        DataInputStream input = new DataInputStream(System.in);
        byte[] bytes = new byte[input.readInt()];
        input.readFully(bytes);
        Properties request = new Properties();
        request.load(new ByteArrayInputStream(bytes));
        haltAtEndOf(input);
        System.setIn(new ByteArrayInputStream(new byte[0]));
        withPrefix(request, PROPERTY).forEach(System::setProperty);
        String answer;
        try {
            answer = new Launchers(request, withPrefix(request, PARAMETER)).run();
        } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
            answer = "it could not be run (" + (failure instanceof InvocationTargetException ? failure.getCause() : failure) + ")";
        }
        Files.write(Paths.get(arguments[0]), answer.getBytes(StandardCharsets.UTF_8));
        System.exit(0);
    }

    /** So this JVM does not outlive the one that started it. */
    private static void haltAtEndOf(InputStream input) {
        Thread watcher = new Thread(() -> {
            try {
                input.read();
            } catch (IOException closed) {
                // That is its end too.
            }
            Runtime.getRuntime().halt(1);
        }, "difa-parent-watcher");
        watcher.setDaemon(true);
        watcher.start();
    }

    private static Map<String, String> withPrefix(Properties request, String prefix) {
        Map<String, String> found = new HashMap<>();
        for (String name : request.stringPropertyNames()) {
            if (name.startsWith(prefix)) {
                found.put(name.substring(prefix.length()), request.getProperty(name));
            }
        }
        return found;
    }
}
