package java.lang;

/**
 * The keys that traced code has looked up in maps, so that a test which reads one entry of a static cache does not
 * depend on the others. Internal. Keys share a few thousand numbers, which only makes more tests seem to depend.
 */
public final class DifaKeys {
    private static final boolean[] LOOKED_UP = new boolean[4096];

    private DifaKeys() {}

    /** The probe before a call of {@code get}, {@code put} and their like. */
    public static void lookedUp(Object key) {
        int number = numberOf(key);
        if (number != DifaDigest.NO_KEY) {
            LOOKED_UP[number] = true;
        }
    }

    /** Only a key whose equality is the JDK's own has a number. */
    static int numberOf(Object key) {
        Object plain = key instanceof Class ? ((Class<?>) key).getName() : key instanceof Enum ? ((Enum<?>) key).name() : key;
        boolean isPlain = plain instanceof String || DifaDigest.isBoxed(plain);
        return isPlain ? plain.hashCode() * 0x9e3779b9 >>> 20 : DifaDigest.NO_KEY;
    }

    static void moveTo(StringBuilder report) {
        for (int number = 0; number < LOOKED_UP.length; number++) {
            if (LOOKED_UP[number]) {
                LOOKED_UP[number] = false;
                report.append("key\t").append(number).append('\n');
            }
        }
    }
}
