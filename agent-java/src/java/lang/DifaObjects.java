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
    private static final int PLACE_BITS = 20;
    private static final long MOST_ENTRIES =
            Math.min(1 << PLACE_BITS, Runtime.getRuntime().maxMemory() / 24 / BYTES_FOR_EACH_ENTRY);

    /** By hash: whether an immutable object may have an id. Few have, and asking the library for each would be slow. */
    private static final boolean[] IMMUTABLE_HAS_ID = new boolean[1 << 16];

    /** By hash: the entries that are used most. Its size is fixed, which spares a hot loop half of its loads. */
    private static final Entry[] HOT = new Entry[1 << 10];

    /** Storing a reference costs more than finding it, so few become hot. A prime falls in step with few loops. */
    private static final int FINDS_FOR_EACH_HOT = 61;

    private static DifaObjects cache = new DifaObjects(1 << 11);

    /**
     * At an object's hash, or in the neighbouring slot: its place in the ring, below a tag made of the hash. With that, a
     * search for a new object reads no entry, each of which would miss the processor's caches.
     */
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

        /** The hash comes first, as {@code get} would keep another object alive through a concurrent collection. */
        boolean isOf(Object object, int objectHash) {
            return hash == objectHash && get() == object;
        }
    }

    private DifaObjects(int entries) {
        places = new int[SLOTS_FOR_EACH_ENTRY * entries];
        ring = new Entry[entries];
    }

    static int idOf(Object object, DifaProbe probe) {
        return lookUp(object, true, probe);
    }

    /** As {@link #idOf}, but gives no new id. */
    static int find(Object object, DifaProbe probe) {
        return lookUp(object, false, probe);
    }

    /** As {@link #find}, for an object that gets an id only as it is constructed. */
    static int findImmutable(Object object, DifaProbe probe) {
        return IMMUTABLE_HAS_ID[System.identityHashCode(object) & IMMUTABLE_HAS_ID.length - 1] ? find(object, probe) : NO_ID;
    }

    private static int lookUp(Object object, boolean mayAdd, DifaProbe probe) {
        if (object == null) {
            return 0;
        }
        int hash = System.identityHashCode(object);
        Entry entry = HOT[hash & HOT.length - 1];
        return entry != null && entry.isOf(object, hash) ? entry.id : searchRing(object, hash, mayAdd, probe);
    }

    @DontInline
    private static int searchRing(Object object, int hash, boolean mayAdd, DifaProbe probe) {
        for (int neighbour = 0; neighbour < 2; neighbour++) {
            Entry entry = cache.entryAt(hash ^ neighbour, hash);
            if (entry != null && entry.isOf(object, hash)) {
                if (++probe.findsInRing % FINDS_FOR_EACH_HOT == 0) {
                    HOT[hash & HOT.length - 1] = entry;
                }
                return entry.id;
            }
        }
        return askLibrary(object, hash, mayAdd);
    }

    private Entry entryAt(int slot, int hash) {
        int place = places[slot & places.length - 1];
        return place >>> PLACE_BITS == tagOf(hash) ? ring[place & ring.length - 1] : null;
    }

    /** Never 0, which an empty slot has. */
    private static int tagOf(int hash) {
        return hash * 0x9E3779B9 >>> PLACE_BITS | 1;
    }

    /** How many entries have been made since the one in this slot, as far as its place tells. */
    private int ageAt(int slot, int newest) {
        return places[slot] == 0 ? ring.length : newest - places[slot] & ring.length - 1;
    }

    @DontInline
    private static int askLibrary(Object object, int hash, boolean mayAdd) {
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
        places[ageAt(slot, place) >= ageAt(slot ^ 1, place) ? slot : slot ^ 1] = tagOf(entry.hash) << PLACE_BITS | place;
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
