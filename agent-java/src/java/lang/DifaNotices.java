package java.lang;

/** Writes what the collector must know beside the paths. The kinds are as in {@code difa_trace::notice}. */
final class DifaNotices {
    static final int HOLDS = 0;
    static final int CONSUMES = 1;
    static final int READS_OBJECT = 2;
    static final int READS_FIELD = 3;
    static final int WRITES_FIELD = 4;
    static final int READS_PROPERTY = 5;
    static final int WRITES_PROPERTY = 6;
    static final int OPENS_INPUT = 7;
    static final int OPENS_OUTPUT = 8;
    static final int MADE_GETTER = 9;
    static final int MADE_SETTER = 10;
    static final int MADE_HANDLE = 11;
    static final int GAVE_OFFSET = 12;

    /** An array may hold itself. */
    private static final int DEEPEST_ARRAY = 4;

    private DifaNotices() {}

    static boolean mayChange(Object object) {
        return object != null && !DifaValues.isImmutable(object);
    }

    static void holds(Object holder, Object member, DifaProbe probe) {
        int id = mayChange(member) ? DifaObjects.idOf(member, probe) : knownId(member, probe);
        if (id != DifaObjects.NO_ID) {
            probe.notice(DifaObjects.idOf(holder, probe), id, 0, HOLDS);
        }
    }

    /** As an operand. An object that never changes has one only if it has contents from its constructor. */
    static int knownId(Object object, DifaProbe probe) {
        if (object == null) {
            return DifaObjects.NO_ID;
        } else if (mayChange(object)) {
            return DifaObjects.find(object, probe);
        }
        int id = DifaObjects.findImmutable(object, probe);
        return id == DifaObjects.NO_ID ? id : DifaProbe.FLAG | id;
    }

    static void holdsElements(Object[] array, int depth, DifaProbe probe) {
        for (Object element : array) {
            holds(array, element, probe);
            if (element instanceof Object[] && element != array && depth < DEEPEST_ARRAY) {
                holdsElements((Object[]) element, depth + 1, probe);
            }
        }
    }

    static void aboutKey(int object, CharSequence key, int kind, DifaProbe probe) {
        // FNV-1a, as the 32 bits of a string's own hash are too few for a suite's files.
        long hash = 0xcbf29ce484222325L;
        for (int at = 0; at < key.length(); at++) {
            hash = (hash ^ key.charAt(at)) * 0x100000001b3L;
        }
        probe.notice(object, (int) (hash >>> 32), (int) hash, kind);
    }
}
