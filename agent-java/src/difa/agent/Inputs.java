package difa.agent;

import java.io.File;
import java.io.FileInputStream;
import java.io.RandomAccessFile;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;

/** Sees to it that the store learns what tests depend on besides code. Internal. */
public final class Inputs implements Runnable {
    private static final SystemProperties PROPERTIES = new SystemProperties();
    private static final AtomicBoolean IS_WATCHING = new AtomicBoolean();

    /** The system properties as the build gave them, before the program could set any. */
    private static volatile Properties given;

    private static volatile boolean hasNotedJvm;

    private Inputs() {}

    /** The class path, JDK, options and properties, as {@code TestJvm} in the crate {@code inputs} reads them. */
    public static String describeJvm() {
        if (given == null || isInAnotherModule()) {
            given = (Properties) AccessController.doPrivileged(PROPERTIES).clone();
            hasNotedJvm = false;
        }
        return AccessController.doPrivileged(new JvmDescription(given));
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
            if (classPath.contains(sign)) {
                watch();
            }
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
            DifaNative.noteJvm(describeJvm());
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
        hook("opened", FileInputStream.class, "open");
        hook("opened", RandomAccessFile.class, "open");
        hook("opened", FileChannel.class, "open");
        hook("opened", AsynchronousFileChannel.class, "open");
        // On Java 8 a zip file is opened natively, after its time is asked for.
        hook("opened", File.class, "length", "lastModified");
        hook("opened", Files.class, "newInputStream", "newByteChannel", "copy", "size");
        hook("lookedFor", File.class, "exists", "isFile", "isDirectory", "canRead");
        hook("lookedFor", Files.class, "exists", "notExists", "isRegularFile", "isDirectory", "isReadable", "readAttributes");
        hook("listed", File.class, "list", "listFiles");
        hook("listed", Files.class, "newDirectoryStream");
        hook("property", System.class, "getProperty");
        hook("allProperties", System.class, "getProperties");
        hook("variable", System.class, "getenv");
        hook("fields", Class.class, "privateGetDeclaredFields", "getFields");
        hook("methods", Class.class, "privateGetDeclaredMethods", "getMethods", "getDeclaredConstructors", "getConstructors");
        Hooks.applyTo(FileInputStream.class, RandomAccessFile.class, FileChannel.class, AsynchronousFileChannel.class,
                File.class, Files.class, System.class, Class.class);
    }

    private static void hook(String hook, Class<?> type, String... methods) {
        for (String method : methods) {
            Hooks.add(type.getName().replace('.', '/'), method, null, "java/lang/DifaInputs", hook);
        }
    }

    private static final class SystemProperties implements PrivilegedAction<Properties> {
        @Override
        public Properties run() {
            return System.getProperties();
        }
    }
}
