package java.lang;

import java.nio.charset.Charset;

/** Tells the objects that no library call can change. The answer depends only on an object's class. */
final class DifaValues {
    private DifaValues() {}

    static boolean isImmutable(Object object) {
        return object instanceof String
                || object instanceof Integer
                || object instanceof Enum
                || object instanceof Charset
                || object != null && isImmutableClass(object.getClass().getName());
    }

    /** By name, as a probe must load no class. A class remembers its name, and the name its hash. */
    private static boolean isImmutableClass(String name) {
        switch (name) {
            case "java.lang.Boolean":
            case "java.lang.Byte":
            case "java.lang.Character":
            case "java.lang.Class":
            case "java.lang.Double":
            case "java.lang.Float":
            case "java.lang.Long":
            case "java.lang.Short":
            case "java.lang.String$CaseInsensitiveComparator":
            case "java.math.BigDecimal":
            case "java.math.BigInteger":
            case "java.math.MathContext":
            case "java.net.URI":
            case "java.nio.ByteOrder":
            case "java.time.Duration":
            case "java.time.Instant":
            case "java.time.LocalDate":
            case "java.time.LocalDateTime":
            case "java.time.LocalTime":
            case "java.time.MonthDay":
            case "java.time.OffsetDateTime":
            case "java.time.OffsetTime":
            case "java.time.Period":
            case "java.time.Year":
            case "java.time.YearMonth":
            case "java.time.ZoneOffset":
            case "java.time.ZoneRegion":
            case "java.time.ZonedDateTime":
            case "java.time.format.DateTimeFormatter":
            case "java.util.Base64$Decoder":
            case "java.util.Base64$Encoder":
            case "java.util.Collections$EmptyEnumeration":
            case "java.util.Collections$EmptyIterator":
            case "java.util.Collections$EmptyList":
            case "java.util.Collections$EmptyListIterator":
            case "java.util.Collections$EmptyMap":
            case "java.util.Collections$EmptySet":
            case "java.util.Collections$ReverseComparator":
            case "java.util.Currency":
            case "java.util.HexFormat":
            case "java.util.Locale":
            case "java.util.OptionalDouble":
            case "java.util.OptionalInt":
            case "java.util.OptionalLong":
            case "java.util.UUID":
            case "java.util.regex.Pattern":
                return true;
            default:
                return false;
        }
    }
}
