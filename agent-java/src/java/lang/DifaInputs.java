package java.lang;

import java.io.File;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The hooks by which the agent hears what a test uses besides code. Internal; {@code difa.agent.Inputs} sets them. */
public final class DifaInputs {
    // As `Use` in the crate `inputs`.
    private static final int OPENED = 0;
    private static final int LOOKED_FOR = 1;
    private static final int LISTED = 2;
    private static final int WRITTEN = 3;
    private static final int PROPERTY = 4;
    private static final int ALL_PROPERTIES = 5;
    private static final int VARIABLE = 6;
    private static final int VARIABLE_NAMES = 7;
    private static final int ALL_VARIABLES = 8;
    private static final int FIELDS = 9;
    private static final int METHODS = 10;
    private static final int LINES = 11;
    private static final int NATIVE_LIBRARY = 13;
    private static final int EXIT = 14;
    private static final int CONNECTION = 15;
    private static final int UNPACKED = 16;
    private static final int STAMP = 17;

    /** Taking a stack trace may itself use an input. */
    private static final ThreadLocal<Boolean> IS_BUSY = new ThreadLocal<>();

    private static final int TRACES_BEFORE_CALLERS = 500;
    private static final int FRAMES_OF_SHALLOW_STACK = 150;

    public static Runnable beforeTests;

    /** Null until enough traces have been taken for it to pay. */
    static volatile DifaCallers callers;

    private static int traces;

    private DifaInputs() {}

    public static void opened(Object receiver, Object[] arguments) {
        use(OPENED, path(receiver, arguments));
    }

    public static void openedWithOptions(Object receiver, Object[] arguments) {
        Object given = arguments[1];
        // Another set's methods may be the program's.
        Collection<?> options = given instanceof Object[] ? Arrays.asList((Object[]) given)
                : given != null && given.getClass().getClassLoader() == null ? (Collection<?>) given : Collections.emptySet();
        boolean writes = options.contains(StandardOpenOption.WRITE) || options.contains(StandardOpenOption.APPEND);
        use(writes && !options.contains(StandardOpenOption.READ) ? WRITTEN : OPENED, path(receiver, arguments));
    }

    public static void written(Object receiver, Object[] arguments) {
        use(WRITTEN, path(receiver, arguments));
    }

    /** From the receiver or the first argument to the next. */
    public static void copied(Object receiver, Object[] arguments) {
        use(OPENED, path(receiver, arguments));
        use(WRITTEN, path(null, new Object[] {arguments[receiver == null ? 1 : 0]}));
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
        use(VARIABLE, arguments.length > 0 && arguments[0] instanceof String ? (String) arguments[0] : null);
    }

    public static void variableNames(Object receiver, Object[] arguments) {
        use(VARIABLE_NAMES, "");
    }

    public static void allVariables(Object receiver, Object[] arguments) {
        use(ALL_VARIABLES, "");
    }

    public static void line(Object element, Object[] arguments) {
        use(LINES, ((StackTraceElement) element).getClassName() + " " + ((StackTraceElement) element).getMethodName());
    }

    public static void nativeLibrary(Object receiver, Object[] arguments) {
        use(NATIVE_LIBRARY, "");
    }

    public static void connection(Object none, Object[] arguments) {
        use(CONNECTION, "");
    }

    public static void unpacked(Object jar, Object[] arguments) {
        // A subclass's methods may be the program's.
        if (arguments[0] != null && arguments[0].getClass().getClassLoader() == null && jar.getClass().getClassLoader() == null) {
            String entry = ((ZipEntry) arguments[0]).getName();
            use(UNPACKED, entry.endsWith(".properties") ? entry.concat("\t").concat(((ZipFile) jar).getName()) : null);
        }
    }

    /** A loader of nested jars reads them with code of its own. */
    public static void resource(Object loader, Object[] arguments) {
        use(UNPACKED, arguments[0] != null && ((String) arguments[0]).endsWith(".properties") ? arguments[0] + "\t" : null);
    }

    /** Spring Boot is asked for the properties of the build or the commit whose keys start so. */
    public static void stamp(String key) {
        use(STAMP, key, true);
    }

    /** A library is asked for a system property, which it has from {@code System.getProperties}. */
    public static void keptProperty(String name) {
        use(PROPERTY, name, true);
    }

    public static void exit(Object receiver, Object[] arguments) {
        use(EXIT, "");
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
        use(kind, name, false);
    }

    private static void use(int kind, String name, boolean isFromPlugIn) {
        if (name == null || !beginOwnWork()) {
            return;
        }
        try {
            if (DifaNative.wantsInput(kind, name) && (isFromPlugIn || !isNotedByCaller(kind, name))) {
                DifaNative.noteInput(kind, name, frames(isFromPlugIn));
            }
        } finally {
            endOwnWork();
        }
    }

    /** A framework looks at each test's class and at its own settings, test after test. */
    private static boolean isNotedByCaller(int kind, String name) {
        return callers != null && (kind == PROPERTY || kind == FIELDS || kind == METHODS) && DifaNative.noteInputByCaller(kind, name, callers.nearest());
    }

    /** What this thread uses is nobody's input until {@link #endOwnWork}. Returns false if that is so already. */
    public static boolean beginOwnWork() {
        boolean isNew = IS_BUSY.get() == null;
        IS_BUSY.set(true);
        return isNew;
    }

    public static void endOwnWork() {
        IS_BUSY.set(null);
    }

    /** The first of the two that is set. Reading it is no input, and costs no stack trace. */
    public static String ownProperty(String name, String otherwise) {
        boolean hasBegun = beginOwnWork();
        try {
            return System.getProperty(name, System.getProperty(otherwise));
        } finally {
            if (hasBegun) {
                endOwnWork();
            }
        }
    }

    /** Initialises the classes that a hook needs. With the stack nearly full that could fail, and leave them unusable. */
    public static void prepare() {
        beginOwnWork();
        frames(false);
        StandardOpenOption.values();
        endOwnWork();
    }

    static String frames(boolean isFromPlugIn) {
        StringBuilder frames = new StringBuilder();
        StackTraceElement[] trace = new Throwable().getStackTrace();
        if (callers == null && ++traces > TRACES_BEFORE_CALLERS && trace.length < FRAMES_OF_SHALLOW_STACK && System.getSecurityManager() == null) {
            callers = new DifaCallers();
        }
        for (StackTraceElement frame : trace) {
            // A plug-in of ours must not be taken for the one who asks.
            if (isFromPlugIn && frame.getClassName().startsWith("difa.agent.")) {
                continue;
            }
            frames.append(frame.getClassName()).append(' ').append(frame.getMethodName()).append('\n');
        }
        return frames.toString();
    }
}
