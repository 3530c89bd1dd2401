package java.lang;

import java.util.Arrays;

/**
 * Digests of texts and numbers for {@link DifaDigest}. Where the program keeps what it read from a property or an
 * environment variable, a quick digest would let that be guessed. The slow one that the store has stands in for it.
 */
final class DifaSecrets {
    private static final int LONGEST_SEARCHED_ARRAY = 4096;

    private static volatile DifaSecrets[] all = {};

    private final String text;
    private final Long number;
    private final long slowDigest;

    private DifaSecrets(String text, long slowDigest) {
        this.text = text;
        this.slowDigest = slowDigest;
        number = text.matches("-?[0-9]{1,18}") ? Long.valueOf(text) : null;
    }

    /** Takes in the values that have been read since the last call. */
    static synchronized void update() {
        for (String next = DifaNative.nextSecret(); next != null; next = DifaNative.nextSecret()) {
            int space = next.indexOf(' ');
            DifaSecrets[] more = Arrays.copyOf(all, all.length + 1);
            more[all.length] = new DifaSecrets(next.substring(space + 1), Long.parseUnsignedLong(next.substring(0, space)));
            all = more;
        }
    }

    static long digest(String text) {
        long ofSecrets = 0;
        for (DifaSecrets secret : all) {
            if (text.contains(secret.text)) {
                ofSecrets += secret.slowDigest;
                text = text.replace(secret.text, "");
            }
        }
        return ((long) text.length() << 32) + text.hashCode() + ofSecrets;
    }

    static long digest(long number) {
        for (DifaSecrets secret : all) {
            if (secret.number != null && secret.number == number) {
                return secret.slowDigest;
            }
        }
        return number;
    }

    /** Of an array of primitives. */
    static long digestOfArray(Object array) {
        if (array instanceof char[] && ((char[]) array).length <= LONGEST_SEARCHED_ARRAY) {
            return digest(new String((char[]) array));
        } else if (array instanceof byte[] && ((byte[]) array).length <= LONGEST_SEARCHED_ARRAY) {
            return digest(new String((byte[]) array, java.nio.charset.StandardCharsets.ISO_8859_1));
        }
        return Arrays.deepHashCode(new Object[] {array});
    }
}
