package java.lang;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.SortedMap;

/**
 * Reads all that can be reached from one object, without running the program's code.
 *
 * <p>Each field that is not final and each entry of a map is a <i>place</i>, known by a digest of the way to it. Its
 * value is a digest of what it holds, down to the next places. So a cache's entry has the same place and value whichever
 * test fills it, and whatever else the cache has. Null and zero are no value. A number's value is the number times a
 * constant, so that equal steps of a counter are equal differences.
 */
final class DifaDigest {
    static final int NO_KEY = -1;

    private static final int MOST_OBJECTS = 30_000;
    private static final int DEEPEST = 400;

    /** How many more objects may be read, by all digests together. A race only blurs that limit. */
    static long allowance = Long.MAX_VALUE;

    private static Method mapOfThread;
    private static Method entryOfMap;
    private static Field valueOfEntry;

    /** Three numbers for each place: itself, its value, and the {@link DifaKeys} number of the entry that it lies in. */
    long[] places = new long[48];

    int length;

    /** Equal for equal places and values. */
    long total;

    /** Whether any of it could change. */
    boolean isMutable;

    private Map<Object, Object> seen = new IdentityHashMap<>();
    private Object keyedMap;
    private int key = NO_KEY;
    private int objects;
    private int depth;

    /** Inside a map's key, where nothing is a place of its own. */
    private boolean isInKey;

    /** Returns null if there is too much, or some of it cannot be read. */
    static DifaDigest of(Object value, long place) throws ReflectiveOperationException {
        DifaDigest digest = new DifaDigest();
        boolean isWrapped = value != null && value.getClass().getName().equals("java.util.Collections$SynchronizedMap");
        digest.keyedMap = isWrapped ? accessible(value.getClass().getDeclaredField("m")).get(value) : value;
        try {
            digest.addPlace(place, value);
            return digest;
        } catch (Unreadable tooMuch) {
            return null;
        } finally {
            allowance -= digest.objects;
        }
    }

    static DifaDigest ofPrimitive(Object boxed, long place) {
        DifaDigest digest = new DifaDigest();
        digest.addValue(place, place * bitsOf(boxed));
        return digest;
    }

    void forgetObjects() {
        seen = null;
        keyedMap = null;
    }

    static long mix(long one, long other) {
        long mixed = (one * 0x9e3779b97f4a7c15L + other) * 0xbf58476d1ce4e5b9L;
        return (mixed ^ mixed >>> 29) | 1;
    }

    /** Returns what is left for the value of the place around it. */
    private long addPlace(long place, Object value) throws ReflectiveOperationException {
        return addValue(place, valueOf(value, place));
    }

    private long addValue(long place, long value) {
        if (isInKey || value == 0) {
            return value;
        }
        places = length == places.length ? Arrays.copyOf(places, 2 * length) : places;
        places[length++] = place;
        places[length++] = value;
        places[length++] = key;
        total += mix(place, value) + value;
        return 0;
    }

    private long valueOf(Object object, long way) throws ReflectiveOperationException {
        if (object == null) {
            return 0;
        } else if (object instanceof String) {
            return mix(way, DifaSecrets.digest((String) object));
        } else if (object instanceof Class) {
            return mix(way, DifaLayout.digestOfName((Class<?>) object));
        } else if (isBoxed(object)) {
            return way * bitsOf(object) + mix(way, object.getClass().getName().hashCode());
        }
        Class<?> type = object.getClass();
        DifaLayout layout = DifaLayout.of(type);
        long value = mix(way, object instanceof Enum ? ((Enum<?>) object).name().hashCode() : layout.digest);
        if (layout.kind == DifaLayout.VALUE || layout.kind == DifaLayout.TEXT_BUFFER) {
            isMutable |= layout.kind == DifaLayout.TEXT_BUFFER;
            boolean isPath = object instanceof java.io.File || object instanceof java.nio.file.Path;
            return value + valueOf(isPath ? DifaDefaults.withoutRandomNames(object.toString()) : object.toString(), way);
        }
        if (layout.fields == null || ++objects > Math.min(MOST_OBJECTS, allowance) || depth > DEEPEST) {
            throw new Unreadable();
        }
        boolean hasContents = layout.fields.length > 0 || layout.kind != DifaLayout.OPAQUE;
        if (!hasContents || depth > 0 && DifaState.isBoundary(object) || seen.put(object, object) != null) {
            return value;
        }
        depth++;
        value += ofFields(object, layout, way) + (type.isArray() ? ofArray(object, way) : ofContents(object, layout, way));
        depth--;
        return value;
    }

    private long ofFields(Object object, DifaLayout layout, long way) throws ReflectiveOperationException {
        long value = 0;
        for (Field field : layout.fields) {
            long place = mix(way, field.getName().hashCode());
            Object held = field.get(object);
            long own = field.getType().isPrimitive() ? place * bitsOf(held) : valueOf(held, place);
            boolean isFinal = Modifier.isFinal(field.getModifiers());
            isMutable |= !isFinal;
            value += isFinal ? own : addValue(place, own);
        }
        return value;
    }

    private long ofContents(Object object, DifaLayout layout, long way) throws ReflectiveOperationException {
        if (layout.kind == DifaLayout.MAP) {
            isMutable = true;
            return ofEntries((Map<?, ?>) object, way);
        } else if (layout.kind == DifaLayout.SEQUENCE) {
            isMutable = true;
            return ofArray(((Collection<?>) object).toArray(), way);
        } else if (object instanceof ThreadLocal) {
            isMutable = true;
            return addPlace(mix(way, 1), ofThisThread(object));
        }
        return object instanceof Reference && !layout.isTraced ? valueOf(((Reference<?>) object).get(), mix(way, 2)) : 0;
    }

    private long ofEntries(Map<?, ?> map, long way) throws ReflectiveOperationException {
        long value = 0;
        // A sorted map's comparator may take other keys for the same.
        boolean isKeyed = map == keyedMap && !(map instanceof SortedMap);
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            if (++objects > MOST_OBJECTS) {
                throw new Unreadable();
            }
            boolean wasInKey = isInKey;
            isInKey = true;
            long place = mix(way, valueOf(entry.getKey(), 1));
            isInKey = wasInKey;
            key = isKeyed ? DifaKeys.numberOf(entry.getKey()) : key;
            value += addValue(place, valueOf(entry.getValue(), place) + place);
        }
        key = isKeyed ? NO_KEY : key;
        return value;
    }

    private long ofArray(Object array, long way) throws ReflectiveOperationException {
        int size = Array.getLength(array);
        isMutable |= size > 0;
        if (!(array instanceof Object[])) {
            objects += size / 256;
            return mix(way, DifaSecrets.digestOfArray(array));
        }
        objects += size / 16;
        long value = way * size;
        for (int index = 0; index < size && objects <= MOST_OBJECTS; index++) {
            value += valueOf(((Object[]) array)[index], mix(way, index));
        }
        if (objects > MOST_OBJECTS) {
            throw new Unreadable();
        }
        return value;
    }

    /** {@code get} would make an initial value. */
    private static Object ofThisThread(Object local) throws ReflectiveOperationException {
        if (valueOfEntry == null) {
            mapOfThread = accessible(ThreadLocal.class.getDeclaredMethod("getMap", Thread.class));
            entryOfMap = accessible(mapOfThread.getReturnType().getDeclaredMethod("getEntry", ThreadLocal.class));
            valueOfEntry = accessible(entryOfMap.getReturnType().getDeclaredField("value"));
        }
        Object map = mapOfThread.invoke(local, Thread.currentThread());
        Object entry = map == null ? null : entryOfMap.invoke(map, local);
        return entry == null ? null : valueOfEntry.get(entry);
    }

    /** This class is a part of the JDK's base module, to which everything is open. */
    static <T extends java.lang.reflect.AccessibleObject> T accessible(T member) {
        member.setAccessible(true);
        return member;
    }

    static boolean isBoxed(Object object) {
        return object instanceof Integer || object instanceof Long || object instanceof Boolean || object instanceof Character
                || object instanceof Byte || object instanceof Short || object instanceof Double || object instanceof Float;
    }

    static long bitsOf(Object boxed) {
        if (boxed instanceof Double || boxed instanceof Float) {
            long bits = Double.doubleToLongBits(((Number) boxed).doubleValue());
            // Multiplying keeps only low bits apart, and a round number has none.
            return bits ^ bits >>> 32;
        } else if (boxed instanceof Number) {
            return DifaSecrets.digest(((Number) boxed).longValue());
        }
        return boxed instanceof Character ? (Character) boxed : (Boolean) boxed ? 1 : 0;
    }

    private static final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unreadable() {
            super(null, null, false, false);
        }
    }
}
