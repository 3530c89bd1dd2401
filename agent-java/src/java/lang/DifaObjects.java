package java.lang;

import java.lang.ref.WeakReference;
import jdk.internal.vm.annotation.DontInline;

/**
 * A cache of objects' ids. The table itself lies outside the heap, in {@code objects.rs}.
 *
 * <p>The hash table holds only numbers, and the entries lie in a ring in the order of their making, so that a new one
 * costs the garbage collector little. Threads share it without a lock: an entry never changes and is checked against the
 * object, so a race can only cause a miss.
 */
final class DifaObjects {
    /** As in {@code difa_trace::event}; null is 0. */
    static final int NO_ID = 1;

    private static final int SLOTS_FOR_EACH_ENTRY = 4;
    private static final int BYTES_FOR_EACH_ENTRY = 64;
    private static final long MOST_ENTRIES = Math.min(1 << 20, Runtime.getRuntime().maxMemory() / 24 / BYTES_FOR_EACH_ENTRY);

    /** By hash: whether an immutable object may have an id. Few have, and asking the library for each would be slow. */
    private static final boolean[] IMMUTABLE_HAS_ID = new boolean[1 << 16];

    private static DifaObjects cache = new DifaObjects(1 << 11);

    /** At an object's hash, or in the neighbouring slot: its place in the ring. */
    private final int[] places;

    private final Entry[] ring;
    private int nextPlace;

    /** How many entries of this turn of the ring were for objects that had an id already. */
    private int returns;

    private static final class Entry extends WeakReference<Object> {
        final int hash;
        final int id;

        Entry(Object object, int hash, int id) {
            super(object);
            this.hash = hash;
            this.id = id;
        }
    }

    private DifaObjects(int entries) {
        places = new int[SLOTS_FOR_EACH_ENTRY * entries];
        ring = new Entry[entries];
    }

    static int idOf(Object object) {
        return lookUp(object, true);
    }

    /** As {@link #idOf}, but gives no new id. */
    static int find(Object object) {
        return lookUp(object, false);
    }

    /** As {@link #find}, for an object that gets an id only as it is constructed. */
    static int findImmutable(Object object) {
        return IMMUTABLE_HAS_ID[System.identityHashCode(object) & IMMUTABLE_HAS_ID.length - 1] ? find(object) : NO_ID;
    }

    private static int lookUp(Object object, boolean mayAdd) {
        if (object == null) {
            return 0;
        }
        int hash = System.identityHashCode(object);
        Entry entry = cache.entryAt(hash);
        return entry != null && entry.hash == hash && entry.get() == object ? entry.id : miss(object, hash, mayAdd);
    }

    private Entry entryAt(int slot) {
        return ring[places[slot & places.length - 1] & ring.length - 1];
    }

    @DontInline
    private static int miss(Object object, int hash, boolean mayAdd) {
        Entry entry = cache.entryAt(hash ^ 1);
        if (entry != null && entry.hash == hash && entry.get() == object) {
            return entry.id;
        }
        if (mayAdd && DifaValues.isImmutable(object)) {
            IMMUTABLE_HAS_ID[hash & IMMUTABLE_HAS_ID.length - 1] = true;
        }
        int answer = DifaNative.idOf(object, hash, mayAdd);
        int id = answer < 0 ? ~answer : answer;
        try {
            if (id != NO_ID) {
                cache.add(new Entry(object, hash, id), answer >= 0);
            }
        } catch (OutOfMemoryError full) {
            // The program may have room enough without us, so it must not see this error.
        }
        return id;
    }

    private void add(Entry entry, boolean hadId) {
        int place = nextPlace++ & ring.length - 1;
        int slot = entry.hash & places.length - 1;
        Entry displaced = entryAt(slot);
        if (displaced != null && (displaced.hash & places.length - 1 | 1) == (slot | 1)) {
            places[slot ^ 1] = places[slot];
        }
        places[slot] = place;
        ring[place] = entry;
        returns += hadId ? 1 : 0;
        if (place == ring.length - 1) {
            boolean isTooSmall = returns > ring.length / 8;
            returns = 0;
            if (isTooSmall && 2L * ring.length <= MOST_ENTRIES) {
                cache = new DifaObjects(2 * ring.length);
            }
        }
    }
}
