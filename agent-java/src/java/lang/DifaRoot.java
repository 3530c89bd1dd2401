package java.lang;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.Map;

/** A field or an object that outlives tests, and what it held when it was last read. It keeps nothing alive. */
final class DifaRoot {
    private static final int TRIES = 3;

    /** A class holds its own fields, so that it can be unloaded with them. */
    private static final ClassValue<Field[]> FIELDS = new ClassValue<Field[]>() {
        @Override
        protected Field[] computeValue(Class<?> type) {
            Field[] fields = type.getDeclaredFields();
            Field.setAccessible(fields, true);
            return fields;
        }
    };

    /** Its kind and names, apart by tabs, as {@code report.rs} reads them. */
    private final String name;

    private final long place;

    /** The object that has the field, or the class of a static one, or the root itself if there is no field. */
    private final WeakReference<Object> holder;

    private final WeakReference<Class<?>> declarer;
    private final int field;

    private DifaDigest last = new DifaDigest();
    private boolean isUnreadable;

    /** {@code label} tells apart the holders of one field. */
    DifaRoot(Object holder, Class<?> declarer, int field, String label) {
        this("field\t" + declarer.getName() + "\t" + fieldsOf(declarer)[field].getName(), holder, declarer, field, label);
    }

    private DifaRoot(String name, Object holder, Class<?> declarer, int field, String label) {
        this.name = name;
        place = DifaDigest.mix(name.hashCode(), label.hashCode());
        this.holder = new WeakReference<>(holder);
        this.declarer = new WeakReference<>(declarer);
        this.field = field;
    }

    /** An object that no field of the program holds. */
    DifaRoot(String name, Object object, String label) {
        this.name = name;
        place = DifaDigest.mix(0, label.hashCode());
        holder = new WeakReference<>(object);
        declarer = null;
        field = 0;
    }

    /** No profile shows who reads a library's static field, so it counts as a default of the JVM. */
    static DifaRoot ofLibrary(Class<?> type, int field) {
        return new DifaRoot("default\tvalue of " + type.getName() + "." + fieldsOf(type)[field].getName(), type, type, field, "");
    }

    static Field[] fieldsOf(Class<?> type) {
        return FIELDS.get(type);
    }

    /** Takes what it holds now as its start. */
    DifaRoot settled() {
        DifaDigest now = read();
        last = now == null ? last : now;
        return this;
    }

    boolean hasChanged() {
        DifaDigest now = read();
        return now != null && now.total != last.total;
    }

    /** Adds what has changed since it was last read. Returns whether it can still change. */
    boolean report(StringBuilder report) {
        DifaDigest now = isUnreadable ? null : read();
        if (now == null) {
            report.append(isUnreadable ? "unwatched\t" + name + "\n" : "");
            return false;
        }
        reportChanges(name, last, now, report);
        last = now;
        return now.isMutable;
    }

    static void reportChanges(String name, DifaDigest before, DifaDigest now, StringBuilder report) {
        if (now.total == before.total) {
            return;
        }
        report.append("target\t").append(name).append('\n');
        Map<Long, long[]> changes = new HashMap<>();
        DifaDigest[] both = {before, now};
        for (int side = 0; side < both.length; side++) {
            long[] places = both[side].places;
            for (int at = 0; at < both[side].length; at += 3) {
                changes.putIfAbsent(places[at], new long[] {0, 0, places[at + 2]});
                changes.get(places[at])[side] += places[at + 1];
            }
        }
        for (Map.Entry<Long, long[]> change : changes.entrySet()) {
            long[] values = change.getValue();
            if (values[0] != values[1]) {
                reportChange(change.getKey(), values[0], values[1], values[2], report);
            }
        }
    }

    static void reportChange(long place, long before, long after, long key, StringBuilder report) {
        report.append("change\t").append(place).append('\t').append(before).append('\t').append(after).append('\t').append(key).append('\n');
    }

    /** Null if it is gone or unreadable. */
    private DifaDigest read() {
        Object object = holder.get();
        for (int tries = 0; object != null && tries < TRIES; tries++) {
            try {
                Field held = declarer == null ? null : fieldsOf(declarer.get())[field];
                Object value = held == null ? object : held.get(object);
                boolean isPrimitive = held != null && held.getType().isPrimitive();
                // Another bean is a root of its own.
                boolean isElsewhere = held != null && value != null && DifaState.isBoundary(value);
                DifaDigest digest = isPrimitive ? DifaDigest.ofPrimitive(value, place) : DifaDigest.of(isElsewhere ? value.getClass() : value, place);
                isUnreadable = digest == null;
                if (digest != null) {
                    digest.isMutable |= held != null && !Modifier.isFinal(held.getModifiers());
                    digest.forgetObjects();
                }
                return digest;
            } catch (ConcurrentModificationException byAnotherThread) {
                isUnreadable = true;
            } catch (ReflectiveOperationException | RuntimeException | LinkageError | VirtualMachineError failure) {
                isUnreadable = true;
                break;
            }
        }
        return null;
    }
}
