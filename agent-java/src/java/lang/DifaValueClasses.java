package java.lang;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import jdk.internal.vm.annotation.DontInline;

/**
 * The probes of the type {@code values}, which sort a value into classes. Internal: rewritten classes call it.
 *
 * <p>None runs the program's code, takes a monitor or allocates. {@code crates/base/model/src/values.rs} names each family's bits.
 */
public final class DifaValueClasses {
    private static final int NUMBER = 0;
    private static final int CHARACTER = 1 << 12;
    private static final int REAL = 2 << 12;
    private static final int TEXT = 3 << 12;
    private static final int ORDERING = 4 << 12;
    private static final int EQUALITY = 5 << 12;
    private static final int OTHER = 6 << 12;
    private static final int VISITS = 7 << 12;

    /** Bounds the cost of a long string. */
    private static final int CHARS_LOOKED_AT = 32;

    /** By a character's class: the bit of a text that holds it. */
    private static final int[] TEXT_BITS = {1 << 5, 1 << 5, 1 << 5, 0, 1 << 6, 1 << 7, 1 << 8, 1 << 9, 1 << 10, 1 << 10, 3 << 10, 1 << 10};

    private static final byte[] ASCII_CLASSES = new byte[128];

    static {
        for (int c = 1; c < 128; c++) {
            int blank = c == '\n' || c == '\r' ? 2 : c == ' ' ? 3 : 1;
            int visible = c >= '0' && c <= '9' ? 4 : c >= 'A' && c <= 'Z' ? 5 : c >= 'a' && c <= 'z' ? 6 : 7;
            ASCII_CLASSES[c] = (byte) (c <= ' ' || c == 127 ? blank : visible);
        }
    }

    private DifaValueClasses() {}

    public static void entered(DifaProbe probe) {
        if (probe.depth == 1) {
            DifaSeenValues.stackWasEmpty(probe);
        }
    }

    public static void forget(DifaProbe probe) {
        DifaSeenValues.forget(probe);
    }

    public static void truth(int value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(ofTruth(value != 0), probe, method, site);
    }

    public static void character(int value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(CHARACTER | 1 << classOf((char) value), probe, method, site);
    }

    public static void value(int value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(ofNumber(value, Integer.MAX_VALUE), probe, method, site);
    }

    public static void value(long value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(ofNumber(value, Long.MAX_VALUE), probe, method, site);
    }

    public static void value(float value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(ofReal(value), probe, method, site);
    }

    public static void value(double value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(ofReal(value), probe, method, site);
    }

    @DontInline
    public static void value(Object value, DifaProbe probe, int method, int site) {
        DifaSeenValues.note(ofObject(value), probe, method, site);
    }

    public static void againstZero(int left, DifaProbe probe, int method, int site) {
        ordering((long) left, 0L, probe, method, site);
    }

    public static void ordering(int left, int right, DifaProbe probe, int method, int site) {
        ordering((long) left, (long) right, probe, method, site);
    }

    public static void ordering(long left, long right, DifaProbe probe, int method, int site) {
        int relation = left < right ? (left + 1 == right ? 1 : 0) : left == right ? 2 : left - 1 == right ? 3 : 4;
        DifaSeenValues.note(ORDERING | 1 << relation | ofLeft(left) << 5, probe, method, site);
    }

    public static void ordering(float left, float right, DifaProbe probe, int method, int site) {
        ordering((double) left, (double) right, probe, method, site);
    }

    public static void ordering(double left, double right, DifaProbe probe, int method, int site) {
        int relation = left < right ? 0 : left == right ? 2 : left > right ? 4 : 8;
        DifaSeenValues.note(ORDERING | 1 << relation | (left < 0 ? 1 : left == 0 ? 2 : 0) << 5, probe, method, site);
    }

    public static void equality(int left, int right, DifaProbe probe, int method, int site) {
        int relation = left < right ? 0 : left == right ? 1 : 2;
        DifaSeenValues.note(EQUALITY | 1 << relation | ofLeft(left) << 3, probe, method, site);
    }

    /** How often a loop's header was reached. The counter may have wrapped round. */
    public static void visits(int count, DifaProbe probe, int method, int site) {
        if (count != 0) {
            int bucket = count < 0 || count > 256 ? 7 : count > 16 ? 6 : count > 8 ? 5 : count > 4 ? 4 : count - 1;
            DifaSeenValues.note(VISITS | 1 << bucket, probe, method, site);
        }
    }

    private static int ofLeft(long left) {
        return left < 0 ? 1 : left == 0 ? 2 : left > 127 ? 4 : 0;
    }

    private static int ofTruth(boolean value) {
        return OTHER | (value ? 1 << 3 : 1 << 2);
    }

    private static int ofNumber(long value, long maximum) {
        if (value < 3) {
            return NUMBER | 1 << (value >= -1 ? (int) value + 3 : value == ~maximum ? 0 : 1);
        }
        return NUMBER | 1 << (value < 128 ? 6 : value < 1 << 16 ? 7 : value == maximum ? 10 : value > Integer.MAX_VALUE ? 9 : 8);
    }

    private static int ofReal(double value) {
        double size = Math.abs(value);
        if (!(size > 0 && size < Double.POSITIVE_INFINITY)) {
            return REAL | 1 << (Double.isNaN(value) ? 0 : size > 0 ? 1 : 1 / value > 0 ? 2 : 3);
        }
        return REAL | (value < 0 ? 1 << 4 : 0) | 1 << (size < 1 ? 5 : size >= 0x1p53 ? 8 : size == (long) size ? 6 : 7);
    }

    private static int classOf(char c) {
        return c < 128 ? ASCII_CLASSES[c] : c < 256 ? 8 : c >= 0xD800 && c < 0xE000 ? 10 : c == 0xFFFF ? 11 : 9;
    }

    private static int ofText(String text) {
        int length = text.length();
        if (length == 0) {
            return TEXT | 1;
        }
        int classes = TEXT | 1 << (length == 1 ? 1 : length <= CHARS_LOOKED_AT ? 2 : 3);
        for (int at = Math.min(length, CHARS_LOOKED_AT) - 1; at >= 0; at--) {
            classes |= TEXT_BITS[classOf(text.charAt(at))];
        }
        return text.charAt(0) <= ' ' || text.charAt(length - 1) <= ' ' ? classes | 1 << 4 : classes;
    }

    private static int ofObject(Object value) {
        if (value == null) {
            return OTHER | 1;
        }
        Class<?> type = value.getClass();
        if (type == String.class) {
            return ofText((String) value);
        } else if (type == Integer.class) {
            return ofNumber((Integer) value, Integer.MAX_VALUE);
        } else if (type == Long.class) {
            return ofNumber((Long) value, Long.MAX_VALUE);
        } else if (type == Double.class || type == Float.class) {
            return ofReal(((Number) value).doubleValue());
        } else if (type == Character.class) {
            return CHARACTER | 1 << classOf((Character) value);
        } else if (type == Boolean.class) {
            return ofTruth((Boolean) value);
        }
        int size = sizeOf(value, type);
        return OTHER | 1 << (size < 0 ? 1 : 4 + Math.min(size, 2));
    }

    /** Only of the very classes whose size is a plain field: a subclass might run its own code. Otherwise -1. */
    private static int sizeOf(Object value, Class<?> type) {
        if (type == ArrayList.class) {
            return ((ArrayList<?>) value).size();
        } else if (type == LinkedList.class) {
            return ((LinkedList<?>) value).size();
        } else if (type == HashMap.class || type == LinkedHashMap.class) {
            return ((HashMap<?, ?>) value).size();
        } else if (type == StringBuilder.class) {
            return ((StringBuilder) value).length();
        }
        return type.isArray() ? Array.getLength(value) : -1;
    }
}
