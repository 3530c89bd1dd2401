package java.lang;

/** Tells the objects that no library call can change. */
final class DifaValues {
    private DifaValues() {}

    static boolean isImmutable(Object object) {
        return object instanceof String
                || object instanceof Character
                || object instanceof Boolean
                || object instanceof Number && isBox(object);
    }

    private static boolean isBox(Object number) {
        return number instanceof Integer
                || number instanceof Long
                || number instanceof Double
                || number instanceof Float
                || number instanceof Short
                || number instanceof Byte;
    }
}
