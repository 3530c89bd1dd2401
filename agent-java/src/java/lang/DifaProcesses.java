package java.lang;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The hook in {@code ProcessImpl.start}, which gives the agent to the JVMs under a test's process. Internal. */
public final class DifaProcesses {
    /** Set while the hook itself calls the hooked method. */
    private static final ThreadLocal<Boolean> IS_STARTING = new ThreadLocal<>();

    /** A test framework is at work in this JVM, or the program marks tests. */
    public static volatile boolean hasTests;

    private DifaProcesses() {}

    /** The arguments are the command, the environment, the folder and two for the streams. Returns null to go on with them. */
    public static Object start(Object none, Object[] arguments) throws Throwable {
        if (IS_STARTING.get() != null || !DifaInputs.beginOwnWork()) {
            return null;
        }
        Method start;
        try {
            start = prepare(arguments);
        } finally {
            DifaInputs.endOwnWork();
        }
        IS_STARTING.set(true);
        try {
            return start == null ? null : start.invoke(null, arguments);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getCause();
        } finally {
            IS_STARTING.remove();
        }
    }

    /** Changes the arguments, and returns the method that takes them; or else null. */
    @SuppressWarnings("unchecked")
    private static Method prepare(Object[] arguments) {
        String frames = DifaInputs.frames(false);
        Method start = hookedMethod();
        if (start == null) {
            DifaNative.startProcess(frames, null, null, null, false);
            return null;
        }
        List<String> words = new ArrayList<>(Arrays.asList((String[]) arguments[0]));
        Map<String, String> environment = copyOf((Map<String, String>) arguments[1]);
        String options = environment.get("JAVA_TOOL_OPTIONS");
        String plan = DifaNative.startProcess(frames, String.join("\0", words), (String) arguments[2], options, hasTests);
        if (plan == null) {
            return null;
        }
        // A cell's first letter says whether it adds an argument, sets a variable or removes one.
        int added = 0;
        for (String cell : plan.split("\0")) {
            if (cell.startsWith("A")) {
                words.add(++added, cell.substring(1));
            } else if (cell.startsWith("S")) {
                environment.put(cell.substring(1, cell.indexOf('=')), cell.substring(cell.indexOf('=') + 1));
            } else if (cell.startsWith("R")) {
                environment.remove(cell.substring(1));
            }
        }
        arguments[0] = words.toArray(new String[0]);
        arguments[1] = environment;
        return start;
    }

    /** Null if the JDK has another, or a security manager would hear of what we do. */
    private static Method hookedMethod() {
        try {
            return System.getSecurityManager() != null ? null : Class.forName("java.lang.ProcessImpl")
                    .getDeclaredMethod("start", String[].class, Map.class, String.class, ProcessBuilder.Redirect[].class, boolean.class);
        } catch (ReflectiveOperationException ofAnotherJdk) {
            return null;
        }
    }

    /** A variable that is left alone keeps its bytes, which need not be text. */
    private static Map<String, String> copyOf(Map<String, String> given) {
        Map<String, String> copy = new ProcessBuilder().environment();
        if (given != null) {
            copy.keySet().retainAll(new ArrayList<>(given.keySet()));
            for (Map.Entry<String, String> variable : given.entrySet()) {
                if (!variable.getValue().equals(copy.get(variable.getKey()))) {
                    copy.put(variable.getKey(), variable.getValue());
                }
            }
        }
        return copy;
    }
}
