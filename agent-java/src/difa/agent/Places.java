package difa.agent;

import java.util.HashSet;
import java.util.Set;

/** Hooks the few methods of the JDK through which any library reaches fields, properties, files and sockets. */
final class Places {
    private static final String[] PRIMITIVES = {"Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double"};
    private static final String FIELD = "java.lang.reflect.Field";
    private static final String LOOKUP = "java.lang.invoke.MethodHandles$Lookup";
    private static final String FILES = "java.nio.file.Files";
    private static final String SERIALISER = "java.io.ObjectOutputStream";

    private final Set<Class<?>> hooked = new HashSet<>();

    private Places() {}

    static void watch() {
        if (DifaNative.followsFlows()) {
            DifaPlaces.prepare();
            Places places = new Places();
            places.hookFields();
            places.hookProperties();
            places.hookFilesAndSockets();
            Hooks.applyTo(places.hooked.toArray(new Class<?>[0]));
        }
    }

    private void hookFields() {
        withResult("gotField", FIELD, "get");
        first("setsField", FIELD, "set");
        for (String primitive : PRIMITIVES) {
            first("getsField", FIELD, "get".concat(primitive));
            first("setsField", FIELD, "set".concat(primitive));
        }
        withResult("invoked", "java.lang.reflect.Method", "invoke");
        first("serialises", SERIALISER, "writeObject0");
        first("serialisesFields", SERIALISER, "defaultWriteFields", "writeRecordData");
        withResult("madeGetter", LOOKUP, "findGetter", "findStaticGetter", "unreflectGetter");
        withResult("madeSetter", LOOKUP, "findSetter", "findStaticSetter", "unreflectSetter");
        withResult("madeHandle", LOOKUP, "findVarHandle", "findStaticVarHandle", "unreflectVarHandle");
        withResult("madeHandle", "java.util.concurrent.atomic.AtomicIntegerFieldUpdater", "newUpdater");
        withResult("madeHandle", "java.util.concurrent.atomic.AtomicLongFieldUpdater", "newUpdater");
        withResult("madeHandle", "java.util.concurrent.atomic.AtomicReferenceFieldUpdater", "newUpdater");
        first("givesOffset", "sun.misc.Unsafe", "objectFieldOffset", "staticFieldOffset");
    }

    private void hookProperties() {
        first("getsProperty", "java.util.Properties", "getProperty");
        first("setsProperty", "java.util.Properties", "setProperty");
        first("replacesProperties", "java.lang.System", "setProperties");
    }

    private void hookFilesAndSockets() {
        first("opensInput", "java.io.FileInputStream", "open");
        first("opensOutput", "java.io.FileOutputStream", "open");
        first("opensRandomAccess", "java.io.RandomAccessFile", "open");
        first("opensInput", FILES, "newInputStream", "size");
        first("opensOutput", FILES, "newOutputStream");
        first("opensChannel", FILES, "newByteChannel");
        first("opensChannel", "java.nio.channels.FileChannel", "open");
        first("opensChannel", "java.nio.channels.AsynchronousFileChannel", "open");
        first("copies", FILES, "copy", "move");
        first("renames", "java.io.File", "renameTo");
        first("receives", "java.net.Socket", "getInputStream");
        first("sends", "java.net.Socket", "getOutputStream");
        first("receives", "sun.nio.ch.SocketChannelImpl", "read");
        first("sends", "sun.nio.ch.SocketChannelImpl", "write");
    }

    private void first(String hook, String type, String... methods) {
        add(hook, type, methods, false);
    }

    private void withResult(String hook, String type, String... methods) {
        add(hook, type, methods, true);
    }

    private void add(String hook, String type, String[] methods, boolean takesResult) {
        load(type);
        for (String method : methods) {
            Hooks.addForPlaces(type.replace('.', '/'), method, hook, takesResult);
        }
    }

    /** Asking the JVM for all its classes instead would make it print warnings under {@code -Xcheck:jni}. */
    private void load(String type) {
        try {
            hooked.add(Class.forName(type, false, null));
        } catch (ClassNotFoundException notInThisJdk) {
            // Then no program can use it.
        }
    }
}
