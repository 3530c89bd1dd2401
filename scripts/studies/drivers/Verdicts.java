import java.io.FileWriter;
import java.io.Writer;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs a driver on the tests named on standard input, with no agent, and appends to a table why each failed. It stops
 * after a test that hangs. Arguments: the driver's class, its data folder, a test's limit in seconds, and the table.
 */
public final class Verdicts {
    public static void main(String[] arguments) throws Exception {
        Method driver = Class.forName(arguments[0]).getMethod("main", String[].class);
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (Writer table = new FileWriter(arguments[3], StandardCharsets.UTF_8, true)) {
            for (String test : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
                Future<String> cause = thread.submit(() -> causeOfFailure(driver, arguments[1], test));
                try {
                    table.write(test + "\t" + cause.get(Long.parseLong(arguments[2]), TimeUnit.SECONDS) + "\n");
                } catch (TimeoutException hangs) {
                    table.write(test + "\ttimeout\n");
                    break;
                }
            }
        } catch (Exception broken) {
            broken.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    private static String causeOfFailure(Method driver, String... arguments) throws IllegalAccessException {
        try {
            driver.invoke(null, (Object) arguments);
            return "";
        } catch (InvocationTargetException wrapper) {
            StackTraceElement[] frames = wrapper.getCause().getStackTrace();
            return wrapper.getCause().getClass().getSimpleName() + (frames.length == 0 ? "" : " at " + frames[0]);
        }
    }
}
