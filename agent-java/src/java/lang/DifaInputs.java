package java.lang;

import java.io.File;
import java.nio.file.Path;

/** The hooks by which the agent hears what a test uses besides code. Internal; {@code difa.agent.Inputs} sets them. */
public final class DifaInputs {
    // As `Use` in the crate `inputs`.
    private static final int OPENED = 0;
    private static final int LOOKED_FOR = 1;
    private static final int LISTED = 2;
    private static final int PROPERTY = 3;
    private static final int ALL_PROPERTIES = 4;
    private static final int VARIABLE = 5;
    private static final int FIELDS = 6;
    private static final int METHODS = 7;

    /** Taking a stack trace may itself use an input. */
    private static final ThreadLocal<Boolean> IS_BUSY = new ThreadLocal<>();

    public static Runnable beforeTests;

    private DifaInputs() {}

    public static void opened(Object receiver, Object[] arguments) {
        use(OPENED, path(receiver, arguments));
    }

    public static void lookedFor(Object receiver, Object[] arguments) {
        String path = path(receiver, arguments);
        // Class loaders do this all the time, and the build's classes are compared anyway.
        if (path != null && !path.endsWith(".class")) {
            use(LOOKED_FOR, path);
        }
    }

    public static void listed(Object receiver, Object[] arguments) {
        use(LISTED, path(receiver, arguments));
    }

    public static void property(Object receiver, Object[] arguments) {
        use(PROPERTY, (String) arguments[0]);
    }

    public static void allProperties(Object receiver, Object[] arguments) {
        use(ALL_PROPERTIES, "");
    }

    public static void variable(Object receiver, Object[] arguments) {
        use(VARIABLE, arguments.length == 0 ? null : (String) arguments[0]);
    }

    public static void fields(Object type, Object[] arguments) {
        use(FIELDS, nameOutsideJdk((Class<?>) type));
    }

    public static void methods(Object type, Object[] arguments) {
        use(METHODS, nameOutsideJdk((Class<?>) type));
    }

    private static String nameOutsideJdk(Class<?> type) {
        return type.getClassLoader() == null ? null : type.getName();
    }

    /** Null for a path of another file system, whose methods may be the program's. */
    private static String path(Object receiver, Object[] arguments) {
        Object file = receiver instanceof File ? receiver : arguments[0];
        if (file instanceof File) {
            return ((File) file).getPath();
        }
        boolean isOnDisk = file instanceof Path && file.getClass().getName().startsWith("sun.nio.fs.");
        return isOnDisk || file instanceof String ? file.toString() : null;
    }

    private static void use(int kind, String name) {
        if (name == null || !DifaNative.wantsInput(kind, name) || IS_BUSY.get() != null) {
            return;
        }
        IS_BUSY.set(true);
        try {
            DifaNative.noteInput(kind, name, frames());
        } finally {
            IS_BUSY.remove();
        }
    }

    /** Initialises the classes that a hook needs. With the stack nearly full that could fail, and leave them unusable. */
    public static void prepare() {
        IS_BUSY.set(true);
        frames();
        IS_BUSY.remove();
    }

    private static String frames() {
        StringBuilder frames = new StringBuilder();
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            frames.append(frame.getClassName()).append(' ').append(frame.getMethodName()).append('\n');
        }
        return frames.toString();
    }
}
