package java.lang;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Keeps the roots of what outlives a test: the static fields of traced classes, and the fields of objects that tests
 * share. Internal. What a class's initialiser puts into its own fields is their start, and nobody's change.
 */
public final class DifaState {
    private static final Set<String> TRACED = ConcurrentHashMap.newKeySet();

    /** Classes whose fields are no roots yet: each one's name, and its loader or, once that has been asked, the class. */
    private static final Queue<Map.Entry<String, WeakReference<Object>>> LOADED = new ConcurrentLinkedQueue<>();

    /** By identity hash: objects that many others refer to, and that are roots themselves or a container's machinery. */
    private static final Map<Integer, WeakReference<Object>> BOUNDARIES = new ConcurrentHashMap<>();

    /** Stands for the objects that {@link #shareAll} has taken. */
    private static final Set<String> SHARED = ConcurrentHashMap.newKeySet();

    private static final Map<Class<?>, Boolean> ROOTED = new WeakHashMap<>();
    private static final Queue<DifaRoot> ROOTS = new ConcurrentLinkedQueue<>();
    private static final Queue<String> NEWS = new ConcurrentLinkedQueue<>();

    /** Until then the JVM may be one test as a whole, which leaves nothing to others. */
    public static volatile boolean isWatching;

    private static Object unsafe;
    private static Method shouldBeInitialized;
    private static Method findLoadedClass;

    private DifaState() {}

    /** Says that a traced class is loading. */
    public static void loading(String name, ClassLoader loader) {
        TRACED.add(name);
        if (loader != null) {
            LOADED.add(new java.util.AbstractMap.SimpleEntry<>(name, new WeakReference<>(loader)));
        }
    }

    /** The probe at the end of a static initialiser. */
    public static void initialized(Class<?> type) {
        // A security manager would hear of the reflection.
        if (isWatching && System.getSecurityManager() == null && DifaInputs.beginOwnWork()) {
            try {
                DifaSecrets.update();
                addStatics(type, true);
            } catch (VirtualMachineError withoutRoom) {
                // Its fields become roots at the end of the test, which then seems to have filled them.
            } finally {
                DifaInputs.endOwnWork();
            }
        }
    }

    /** Reading stops at the object from now on. Returns whether it had not yet. */
    public static boolean addBoundary(Object object) {
        return !isBoundary(object) && BOUNDARIES.put(System.identityHashCode(object), new WeakReference<>(object)) == null;
    }

    /** Says that tests share the object, so that its traced fields are roots. {@code label} tells it from others. */
    public static void share(Object object, String label) {
        boolean hasBegun = DifaInputs.beginOwnWork();
        try {
            for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
                if (isTraced(type)) {
                    NEWS.add("instance\t" + type.getName() + "\n");
                    addFields(object, type, label, true);
                }
            }
        } finally {
            if (hasBegun) {
                DifaInputs.endOwnWork();
            }
        }
    }

    /** From now on, roots are no longer watched once so many objects have been read. */
    public static void allowReading(long objects) {
        DifaDigest.allowance = objects;
    }

    /** Says that tests share the objects, and what the lambdas among them have captured, unless that is known already. */
    public static void shareAll(Object[] objects) {
        for (Object object : objects) {
            String maker = makerOfLambda(object.getClass());
            if (maker != null) {
                shareCaptured(object, maker);
            } else if (!isBoundary(object) && isNewlyShared(object, "")) {
                share(object, "");
            }
        }
    }

    /** The traced class that has made a lambda's class; or null. */
    public static String makerOfLambda(Class<?> type) {
        int end = type.getName().indexOf("$$Lambda");
        return end > 0 && isTraced(type.getName().substring(0, end)) ? type.getName().substring(0, end) : null;
    }

    /** Each counts as a field of the lambda's maker, which {@code field_uses.rs} names by its type. */
    private static void shareCaptured(Object lambda, String maker) {
        NEWS.add("instance\t" + maker + "\n");
        for (Field field : DifaRoot.fieldsOf(lambda.getClass())) {
            String name = "field\t" + maker + "\t<captured " + field.getType().getName() + ">";
            try {
                Object captured = field.getType().isPrimitive() ? null : field.get(lambda);
                if (!hasRootsOfItsOwn(captured) && isNewlyShared(captured, name)) {
                    ROOTS.add(new DifaRoot(name, captured, "").settled());
                }
            } catch (IllegalAccessException unreadable) {
                NEWS.add("unwatched\t" + name + "\n");
            }
        }
    }

    /** So has a traced object, and a lambda that leads only to such objects. */
    private static boolean hasRootsOfItsOwn(Object object) throws IllegalAccessException {
        if (object == null || isTraced(object.getClass()) || isBoundary(object)) {
            return true;
        }
        if (makerOfLambda(object.getClass()) == null) {
            return false;
        }
        for (Field field : DifaRoot.fieldsOf(object.getClass())) {
            if (!field.getType().isPrimitive() && !hasRootsOfItsOwn(field.get(object))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isNewlyShared(Object object, String name) {
        return SHARED.add(System.identityHashCode(object) + object.getClass().getName() + name);
    }

    /** Says that a library's object, such as a cache, serves all the tests of a set-up. */
    public static void shareInSetup(Object object, String setup, String label) {
        ROOTS.add(new DifaRoot("setup\t" + setup, object, label));
    }

    static void add(DifaRoot root) {
        ROOTS.add(root);
    }

    static boolean isTraced(Class<?> type) {
        return isTraced(type.getName());
    }

    public static boolean isTraced(String name) {
        return TRACED.contains(name);
    }

    static boolean isBoundary(Object object) {
        WeakReference<Object> known = BOUNDARIES.isEmpty() ? null : BOUNDARIES.get(System.identityHashCode(object));
        return known != null && known.get() == object;
    }

    /** Adds what has changed since the last call. At the first, nothing has. */
    static void report(StringBuilder report, boolean isFirst) throws ReflectiveOperationException {
        addLoadedClasses(isFirst);
        for (Iterator<DifaRoot> roots = ROOTS.iterator(); roots.hasNext(); ) {
            if (!roots.next().report(report)) {
                roots.remove();
            }
        }
        for (String news = NEWS.poll(); news != null; news = NEWS.poll()) {
            report.append(news);
        }
    }

    /** Those without an initialiser. Reading a static field would initialise its class, so that must have happened. */
    private static void addLoadedClasses(boolean isStart) throws ReflectiveOperationException {
        if (unsafe == null) {
            boolean isJava8 = System.getProperty("java.specification.version", "").startsWith("1.");
            Class<?> type = Class.forName(isJava8 ? "sun.misc.Unsafe" : "jdk.internal.misc.Unsafe");
            shouldBeInitialized = type.getMethod("shouldBeInitialized", Class.class);
            findLoadedClass = DifaDigest.accessible(ClassLoader.class.getDeclaredMethod("findLoadedClass", String.class));
            unsafe = DifaDigest.accessible(type.getDeclaredField("theUnsafe")).get(null);
        }
        List<Class<?>> ready = new ArrayList<>();
        for (Iterator<Map.Entry<String, WeakReference<Object>>> all = LOADED.iterator(); all.hasNext(); ) {
            Map.Entry<String, WeakReference<Object>> next = all.next();
            Object known = next.getValue().get();
            Class<?> type = (Class<?>) (known instanceof ClassLoader ? findLoadedClass.invoke(known, next.getKey()) : known);
            if (known == null || type != null && !(Boolean) shouldBeInitialized.invoke(unsafe, type)) {
                all.remove();
                ready.add(type);
            } else if (type != null && type != known) {
                next.setValue(new WeakReference<>(type));
            }
        }
        for (Class<?> type : ready) {
            if (type != null) {
                addStatics(type, isStart);
            }
        }
    }

    private static void addStatics(Class<?> type, boolean isStart) {
        synchronized (ROOTED) {
            if (ROOTED.put(type, true) != null) {
                return;
            }
        }
        addFields(type, type, "", isStart);
    }

    private static void addFields(Object holder, Class<?> type, String label, boolean isStart) {
        Field[] fields;
        try {
            fields = DifaRoot.fieldsOf(type);
        } catch (LinkageError missingClass) {
            NEWS.add("unwatched\tfield\t" + type.getName() + "\t*\n");
            return;
        }
        for (int index = 0; index < fields.length; index++) {
            Field field = fields[index];
            boolean isConstant = Modifier.isFinal(field.getModifiers()) && (field.getType().isPrimitive() || field.getType() == String.class);
            if (Modifier.isStatic(field.getModifiers()) == (holder == type) && !isConstant && DifaLayout.holdsState(field)) {
                DifaRoot root = new DifaRoot(holder, type, index, label);
                ROOTS.add(isStart ? root.settled() : root);
            }
        }
    }
}
