package java.lang;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** How {@link DifaDigest} reads the objects of one class. */
final class DifaLayout {
    /** By its fields. */
    static final int OBJECT = 0;

    /** By its text, as it cannot change and its fields hold caches. */
    static final int VALUE = 1;

    static final int TEXT_BUFFER = 2;
    static final int MAP = 3;
    static final int SEQUENCE = 4;

    /** By its class alone. */
    static final int OPAQUE = 5;

    /** By its primitive fields, such as its level. */
    static final int LOGGER = 6;

    private static final List<String> VALUES = Arrays.asList(
            "java.math.BigDecimal", "java.math.BigInteger", "java.util.Locale", "java.util.UUID", "java.util.regex.Pattern",
            "java.nio.charset.Charset", "java.io.File", "java.nio.file.Path", "java.net.URI", "java.lang.reflect.Member",
            "java.time.temporal.TemporalAccessor", "java.time.temporal.TemporalAmount", "java.time.ZoneId");

    /** What these hold is the JVM's own, or differs from run to run by timing and chance. */
    private static final List<String> OPAQUES = Arrays.asList(
            "java.lang.ClassLoader", "java.lang.Thread", "java.lang.ThreadGroup", "java.lang.Module", "java.lang.Package",
            "java.lang.ClassValue", "java.lang.Process", "java.lang.reflect.Proxy", "java.lang.invoke.MethodHandle",
            "java.lang.invoke.MethodType", "java.lang.invoke.VarHandle", "java.lang.invoke.CallSite", "java.lang.ref.ReferenceQueue",
            "java.util.Random", "java.util.Timer", "java.util.ResourceBundle", "java.util.concurrent.ExecutorService",
            "java.util.concurrent.locks.AbstractOwnableSynchronizer", "java.io.PrintStream", "java.io.FileDescriptor",
            "java.net.URLStreamHandler", "java.nio.file.FileSystem", "java.security.Provider", "java.sql.Wrapper",
            "java.time.format.DateTimeFormatter", "sun.util.locale.provider.LocaleProviderAdapter", "groovy.lang.MetaClass");

    private static final List<String> LOGGERS = Arrays.asList(
            "java.util.logging.Logger", "java.lang.System$Logger", "org.slf4j.Logger", "org.apache.commons.logging.Log",
            "org.apache.log4j.Category", "org.apache.logging.log4j.Logger", "org.jboss.logging.BasicLogger");

    private static final ClassValue<DifaLayout> ALL = new ClassValue<DifaLayout>() {
        @Override
        protected DifaLayout computeValue(Class<?> type) {
            return new DifaLayout(type);
        }
    };

    final int kind;

    /** Of the class's name, less what a generator makes up. */
    final long digest;

    final boolean isTraced;

    /** Those of an instance, with its superclasses'. Null if a class that one of them names is missing. */
    final Field[] fields;

    private DifaLayout(Class<?> type) {
        isTraced = DifaState.isTraced(type);
        kind = kindOf(type);
        digest = digestOfName(type);
        fields = instanceFields(type);
    }

    static DifaLayout of(Class<?> type) {
        return ALL.get(type);
    }

    static long digestOfName(Class<?> type) {
        String name = type.getName();
        for (String generated : new String[] {"$$", "$Mockito", "$Proxy", "/"}) {
            int start = name.indexOf(generated);
            name = start < 0 ? name : name.substring(0, start);
        }
        return DifaDigest.mix(name.hashCode(), name.length());
    }

    /** The compiler's own fields hold nothing of the program's, apart from what an inner class or a lambda captures. */
    static boolean holdsState(Field field) {
        return !field.isSynthetic() || field.getName().indexOf('$') > 0 && !Modifier.isStatic(field.getModifiers());
    }

    private int kindOf(Class<?> type) {
        Class<?> base = type;
        while (!isOfJdk(base)) {
            base = base.getSuperclass();
        }
        // The JDK's nested collections are views and wrappers, which may call the program. Their fields tell as much.
        boolean isCollection = base.getName().startsWith("java.util.") && base.getName().indexOf('$') < 0
                && !Modifier.isAbstract(base.getModifiers());
        if (type == StringBuilder.class || type == StringBuffer.class) {
            return TEXT_BUFFER;
        } else if (base == type && isAny(type, VALUES)) {
            return VALUE;
        } else if (isCollection && Map.class.isAssignableFrom(base) && (base == type || isInherited(type, "entrySet"))) {
            return MAP;
        } else if (isCollection && base == type && (List.class.isAssignableFrom(type) || Queue.class.isAssignableFrom(type))) {
            return SEQUENCE;
        }
        return isAny(type, OPAQUES) ? OPAQUE : !isTraced && isAny(type, LOGGERS) ? LOGGER : OBJECT;
    }

    private Field[] instanceFields(Class<?> type) {
        List<Field> found = new ArrayList<>();
        try {
            for (Class<?> level = type; level != null && level != Enum.class; level = level.getSuperclass()) {
                boolean counts = kind == OBJECT || kind == LOGGER || kind == MAP && !isOfJdk(level) || DifaState.isTraced(level);
                // The rest of a reference is the garbage collector's.
                boolean isRead = counts && !level.getName().startsWith("java.lang.ref.");
                for (Field field : isRead ? level.getDeclaredFields() : new Field[0]) {
                    if (!Modifier.isStatic(field.getModifiers()) && holdsState(field) && (kind != LOGGER || field.getType().isPrimitive())) {
                        field.setAccessible(true);
                        found.add(field);
                    }
                }
            }
        } catch (LinkageError missingClass) {
            return null;
        }
        return found.toArray(new Field[0]);
    }

    private static boolean isOfJdk(Class<?> type) {
        return type.getClassLoader() == null;
    }

    private static boolean isInherited(Class<?> type, String method) {
        try {
            return isOfJdk(type.getMethod(method).getDeclaringClass());
        } catch (NoSuchMethodException | LinkageError unknown) {
            return false;
        }
    }

    private static boolean isAny(Class<?> type, List<String> supertypes) {
        if (type == null || supertypes.contains(type.getName())) {
            return type != null;
        }
        for (Class<?> implemented : type.getInterfaces()) {
            if (isAny(implemented, supertypes)) {
                return true;
            }
        }
        return isAny(type.getSuperclass(), supertypes);
    }
}
