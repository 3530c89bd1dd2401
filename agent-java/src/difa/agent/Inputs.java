package difa.agent;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.RandomAccessFile;
import java.net.SocketAddress;
import java.net.URLClassLoader;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.ZipFile;

/** Sees to it that the store learns what tests depend on besides code. Internal. */
public final class Inputs implements Runnable {
    private static final SystemProperties PROPERTIES = new SystemProperties();
    private static final AtomicBoolean IS_WATCHING = new AtomicBoolean();

    /** The system properties as the build gave them, before the program could set any. */
    private static volatile Properties given;

    private static volatile boolean hasNotedJvm;

    /** What a build tool has told this JVM apart from its options and properties. */
    private static volatile Map<?, ?> settings = Collections.emptyMap();

    private Inputs() {}

    /** The class path, JDK, options and properties, as {@code TestJvm} in the crate {@code project} reads them. */
    public static String describeJvm() {
        if (given == null || isInAnotherModule()) {
            given = (Properties) AccessController.doPrivileged(PROPERTIES).clone();
            hasNotedJvm = false;
        }
        return AccessController.doPrivileged(new JvmDescription(given, settings));
    }

    public static void noteSettings(Map<?, ?> ofBuildTool) {
        settings = new HashMap<>(ofBuildTool);
    }

    /** Not null once a test has begun. */
    public static Properties givenProperties() {
        return given;
    }

    /** Hooking takes time, so a JVM that may never run a framework's test waits until one begins. */
    static void prepare() {
        DifaInputs.beforeTests = new Inputs();
        String classPath = System.getProperty("java.class.path", "");
        for (String sign : new String[] {"junit", "testng", "surefire", "gradle-worker"}) {
            if (classPath.contains(sign) || DifaNative.watchesLaunch()) {
                watch();
            }
        }
    }

    /** For the end of the agent's start. */
    static void noteLaunch() {
        Helper.isWatched = DifaNative.watchesLaunch();
        DifaInputs.beginOwnWork();
        try {
            if (Helper.isWatched) {
                DifaNative.noteLaunch(new JvmDescription(System.getProperties(), null).run());
            } else if (DifaNative.isForTests()) {
                DifaNative.noteLaunch(null);
            }
        } finally {
            DifaInputs.endOwnWork();
        }
    }

    /** Surefire has set the tests' properties by the time that it loads JUnit or TestNG. */
    static void frameworkLoads(String name) {
        if (given == null && !name.startsWith("org/apache/maven/")) {
            given = (Properties) AccessController.doPrivileged(PROPERTIES).clone();
        }
    }

    @Override
    public void run() {
        if (!hasNotedJvm || isInAnotherModule()) {
            Helper.isWatched = false;
            DifaProcesses.hasTests = true;
            DifaState.isWatching = DifaNative.noteJvm(describeJvm());
            hasNotedJvm = true;
            watch();
        }
    }

    /** Surefire may run every module in Maven's own JVM. */
    private static boolean isInAnotherModule() {
        return given.containsKey("classworlds.conf")
                && !Objects.equals(given.get("basedir"), AccessController.doPrivileged(PROPERTIES).get("basedir"));
    }

    private static void watch() {
        if (IS_WATCHING.getAndSet(true)) {
            return;
        }
        DifaInputs.prepare();
        Set<Class<?>> types = new HashSet<>();
        hook(types, "opened", FileInputStream.class, "open");
        hook(types, "opened", RandomAccessFile.class, "open");
        // On Java 8 a zip file is opened natively, after its time is asked for.
        hook(types, "opened", File.class, "length", "lastModified");
        hook(types, "opened", Files.class, "newInputStream", "size");
        hook(types, "openedWithOptions", FileChannel.class, "open");
        hook(types, "openedWithOptions", AsynchronousFileChannel.class, "open");
        hook(types, "openedWithOptions", Files.class, "newByteChannel");
        hook(types, "written", FileOutputStream.class, "open");
        hook(types, "written", File.class, "createNewFile", "delete", "mkdir");
        hook(types, "written", Files.class, "newOutputStream", "delete", "deleteIfExists", "createDirectory", "createLink", "createSymbolicLink");
        hook(types, "copied", File.class, "renameTo");
        hook(types, "copied", Files.class, "copy", "move");
        hook(types, "lookedFor", File.class, "exists", "isFile", "isDirectory", "canRead", "canWrite", "canExecute");
        hook(types, "lookedFor", Files.class, "exists", "notExists", "isRegularFile", "isDirectory", "isReadable", "isWritable",
                "isExecutable", "isSymbolicLink", "readAttributes");
        hook(types, "listed", File.class, "list", "listFiles");
        hook(types, "listed", Files.class, "newDirectoryStream");
        hook(types, "property", System.class, "getProperty");
        hook(types, "allProperties", System.class, "getProperties");
        hook(types, "variable", System.class, "getenv");
        hook(types, "nativeLibrary", System.class, "load", "loadLibrary");
        hook(types, "fields", Class.class, "privateGetDeclaredFields", "getFields");
        hook(types, "methods", Class.class, "privateGetDeclaredMethods", "getMethods", "getDeclaredConstructors", "getConstructors",
                "getDeclaredConstructor", "getConstructor", "getDeclaredClasses", "getNestMembers", "getRecordComponents");
        hook(types, "line", StackTraceElement.class, "getLineNumber", "getFileName", "toString");
        hook(types, "resource", URLClassLoader.class, "getResourceAsStream");
        if (Processes.addHook()) {
            Hooks.want(Processes.STARTER);
            types.add(ofJdk("ProcessImpl"));
        }
        hook(types, "connection", SocketAddress.class, "<init>");
        hook(types, "unpacked", ZipFile.class, "getInputStream");
        hook(types, "exit", ofJdk("Shutdown"), "exit", "halt");
        hookEnvironment(types);
        Hooks.applyTo(types.toArray(new Class<?>[0]));
    }

    /** The map that {@code System.getenv()} returns. Its classes on Windows come first. */
    private static void hookEnvironment(Set<Class<?>> types) {
        hook(types, "variable", ofJdk("ProcessEnvironment"), "get", "containsKey");
        hook(types, "allVariables", ofJdk("ProcessEnvironment$CheckedEntrySet"), "iterator");
        hook(types, "variableNames", ofJdk("ProcessEnvironment$CheckedKeySet"), "iterator");
        hook(types, "allVariables", ofJdk("ProcessEnvironment$CheckedValues"), "iterator");
        hook(types, "variable", ofJdk("ProcessEnvironment$StringEnvironment"), "get", "containsKey");
        hook(types, "allVariables", ofJdk("ProcessEnvironment$StringEnvironment"), "containsValue");
        hook(types, "variableNames", ofJdk("ProcessEnvironment$StringEnvironment"), "size");
        hook(types, "allVariables", ofJdk("ProcessEnvironment$StringEntrySet"), "iterator", "contains");
        hook(types, "variableNames", ofJdk("ProcessEnvironment$StringKeySet"), "iterator", "contains");
        hook(types, "allVariables", ofJdk("ProcessEnvironment$StringValues"), "iterator", "contains");
    }

    /** Null if this system's JDK has no such class. */
    private static Class<?> ofJdk(String name) {
        try {
            return Class.forName("java.lang." + name, false, null);
        } catch (ClassNotFoundException ofAnotherSystem) {
            return null;
        }
    }

    private static void hook(Set<Class<?>> types, String hook, Class<?> type, String... methods) {
        for (int index = 0; type != null && index < methods.length; index++) {
            Hooks.add(type.getName().replace('.', '/'), methods[index], null, "java/lang/DifaInputs", hook);
            types.add(type);
        }
    }

    private static final class SystemProperties implements PrivilegedAction<Properties> {
        @Override
        public Properties run() {
            return System.getProperties();
        }
    }
}
