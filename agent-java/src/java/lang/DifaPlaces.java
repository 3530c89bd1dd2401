package java.lang;

import java.io.File;
import java.io.IOException;
import java.io.ObjectStreamClass;
import java.io.ObjectStreamField;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;

/**
 * The hooks by which the collector hears of the fields, properties, files and sockets that an untraced call uses.
 * Internal; {@code difa.agent.Places} sets them. They say nothing on a thread that is in no traced method, and they call
 * no code of the program.
 */
public final class DifaPlaces {
    private static volatile Object systemProperties;

    private DifaPlaces() {}

    public static void prepare() {
        systemProperties = System.getProperties();
    }

    public static void getsField(Object field, Object[] arguments) {
        use((Field) field, arguments[0], DifaNotices.READS_FIELD);
    }

    public static void gotField(Object result, Object field, Object[] arguments) {
        if (use((Field) field, arguments[0], DifaNotices.READS_FIELD)) {
            reads(result);
        }
    }

    public static void setsField(Object field, Object[] arguments) {
        use((Field) field, arguments[0], DifaNotices.WRITES_FIELD);
    }

    /** A mapper looks into what a getter returns. */
    public static void invoked(Object result, Object method, Object[] arguments) {
        reads(result);
    }

    public static void serialises(Object stream, Object[] arguments) {
        reads(arguments[0]);
    }

    public static void serialisesFields(Object stream, Object[] arguments) {
        ObjectStreamClass written = (ObjectStreamClass) arguments[1];
        if (written.forClass() != null) {
            for (ObjectStreamField field : written.getFields()) {
                use(written.forClass(), field.getName(), arguments[0], DifaNotices.READS_FIELD);
            }
        }
    }

    public static void madeGetter(Object handle, Object lookup, Object[] arguments) {
        made(handle, arguments, DifaNotices.MADE_GETTER);
    }

    public static void madeSetter(Object handle, Object lookup, Object[] arguments) {
        made(handle, arguments, DifaNotices.MADE_SETTER);
    }

    public static void madeHandle(Object handle, Object lookup, Object[] arguments) {
        made(handle, arguments, DifaNotices.MADE_HANDLE);
    }

    public static void givesOffset(Object unsafe, Object[] arguments) {
        made(null, arguments, DifaNotices.GAVE_OFFSET);
    }

    public static void getsProperty(Object table, Object[] arguments) {
        useProperty(table, arguments[0], DifaNotices.READS_PROPERTY);
    }

    public static void setsProperty(Object table, Object[] arguments) {
        useProperty(table, arguments[0], DifaNotices.WRITES_PROPERTY);
    }

    public static void replacesProperties(Object none, Object[] arguments) {
        systemProperties = arguments[0];
    }

    public static void opensInput(Object stream, Object[] arguments) {
        open(arguments[0], DifaNotices.OPENS_INPUT);
    }

    public static void opensOutput(Object stream, Object[] arguments) {
        open(arguments[0], DifaNotices.OPENS_OUTPUT);
    }

    public static void opensRandomAccess(Object file, Object[] arguments) {
        int readOnly = 1;
        open(arguments[0], DifaNotices.OPENS_INPUT);
        if (((Integer) arguments[1] & readOnly) == 0) {
            open(arguments[0], DifaNotices.OPENS_OUTPUT);
        }
    }

    /** The overloads that take an array of options call those that take a set. */
    public static void opensChannel(Object none, Object[] arguments) {
        if (arguments[1] instanceof Set) {
            Set<?> options = (Set<?>) arguments[1];
            open(arguments[0], DifaNotices.OPENS_INPUT);
            if (!isOfJdk(options.getClass())
                    || options.contains(StandardOpenOption.WRITE)
                    || options.contains(StandardOpenOption.APPEND)) {
                open(arguments[0], DifaNotices.OPENS_OUTPUT);
            }
        }
    }

    public static void copies(Object none, Object[] arguments) {
        open(arguments[0], DifaNotices.OPENS_INPUT);
        open(arguments[1], DifaNotices.OPENS_OUTPUT);
    }

    public static void renames(Object file, Object[] arguments) {
        open(file, DifaNotices.OPENS_INPUT);
        open(arguments[0], DifaNotices.OPENS_OUTPUT);
    }

    public static void receives(Object socket, Object[] arguments) {
        connect(socket, DifaNotices.OPENS_INPUT);
    }

    public static void sends(Object socket, Object[] arguments) {
        connect(socket, DifaNotices.OPENS_OUTPUT);
    }

    private static boolean isOfJdk(Class<?> type) {
        return type.getClassLoader() == null;
    }

    private static void reads(Object object) {
        DifaProbe probe = object == null ? null : DifaThreads.inTracedCode();
        int id = probe == null ? DifaObjects.NO_ID : DifaNotices.knownId(object, probe);
        if (id != DifaObjects.NO_ID) {
            probe.notice(id, 0, 0, DifaNotices.READS_OBJECT);
        }
    }

    private static boolean use(Field field, Object holder, int kind) {
        boolean isStatic = Modifier.isStatic(field.getModifiers());
        return (isStatic || holder != null) && use(field.getDeclaringClass(), field.getName(), isStatic ? null : holder, kind);
    }

    /** Returns whether traced code may have used the field too. An object that it has touched has an id. */
    private static boolean use(Class<?> type, String name, Object holder, int kind) {
        DifaProbe probe = isOfJdk(type) ? null : DifaThreads.inTracedCode();
        int id = probe == null ? DifaObjects.NO_ID : DifaObjects.find(holder, probe);
        if (id != DifaObjects.NO_ID) {
            probe.notice(id, type.getName().hashCode(), name.hashCode(), kind);
        }
        return id != DifaObjects.NO_ID;
    }

    /** The arguments have the field, or else its class first and its name later. */
    private static void made(Object handle, Object[] arguments, int kind) {
        Field field = arguments[0] instanceof Field ? (Field) arguments[0] : null;
        Class<?> type = field == null ? (Class<?>) arguments[0] : field.getDeclaringClass();
        String name = field == null ? null : field.getName();
        for (Object argument : arguments) {
            name = argument instanceof String ? (String) argument : name;
        }
        DifaProbe probe = name == null || isOfJdk(type) ? null : DifaThreads.inTracedCode();
        if (probe != null) {
            probe.notice(DifaObjects.idOf(handle, probe), type.getName().hashCode(), name.hashCode(), kind);
        }
    }

    private static void useProperty(Object table, Object key, int kind) {
        DifaProbe probe = table == systemProperties && key != null ? DifaThreads.inTracedCode() : null;
        if (probe != null) {
            DifaNotices.aboutKey(DifaObjects.idOf(table, probe), (String) key, kind, probe);
        }
    }

    private static void open(Object file, int kind) {
        DifaProbe probe = DifaThreads.inTracedCode();
        String path = probe == null ? null : pathOf(file);
        // Class loaders open these in the middle of anything.
        if (path != null && !path.endsWith(".class")) {
            DifaNotices.aboutKey(0, canonical(path), kind, probe);
        }
    }

    /** Null for a stream, and for a path whose methods may be the program's. */
    private static String pathOf(Object file) {
        boolean isOnDisk = file instanceof Path && file.getClass().getName().startsWith("sun.nio.fs.");
        return isOnDisk || file instanceof String || file instanceof File && isOfJdk(file.getClass()) ? file.toString() : null;
    }

    private static String canonical(String path) {
        try {
            return new File(path).getCanonicalPath();
        } catch (IOException | SecurityException unknown) {
            return path;
        }
    }

    /** Both ends know a direction of their connection by its two ports, the sender's first. */
    private static void connect(Object socket, int kind) {
        DifaProbe probe = isOfJdk(socket.getClass()) ? DifaThreads.inTracedCode() : null;
        if (probe == null) {
            return;
        }
        try {
            boolean isPlain = socket instanceof Socket;
            int near = isPlain ? ((Socket) socket).getLocalPort() : portOf(((SocketChannel) socket).getLocalAddress());
            int far = isPlain ? ((Socket) socket).getPort() : portOf(((SocketChannel) socket).getRemoteAddress());
            boolean sends = kind == DifaNotices.OPENS_OUTPUT;
            probe.notice(0, sends ? near : far, sends ? far : near, kind);
        } catch (IOException closed) {
            // The hooked method will say so itself.
        }
    }

    private static int portOf(SocketAddress address) {
        return address instanceof InetSocketAddress ? ((InetSocketAddress) address).getPort() : 0;
    }
}
