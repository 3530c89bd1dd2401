package java.lang;

import java.io.File;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.regex.Pattern;

/** The system properties, and the defaults of the JVM that any test may depend on. Internal. */
public final class DifaDefaults {
    private static final Pattern RANDOM_NUMBER = Pattern.compile("[0-9]{8,}");

    /** By name: the value that was last seen, the root, and what stands for the value. */
    private static final Map<String, String[]> PROPERTIES = new HashMap<>();

    /** By root. Null until the first report. */
    private static Map<String, String> last;

    private DifaDefaults() {}

    /** The operating system's. Asking for the JVM's default would fix it, before the program could choose another. */
    public static String systemTimeZone() throws ReflectiveOperationException {
        return String.valueOf(DifaDigest.accessible(TimeZone.class.getDeclaredMethod("getSystemTimeZoneID", String.class))
                .invoke(null, System.getProperty("java.home")));
    }

    /** Adds what has changed since the last call. */
    static void report(StringBuilder report) throws ReflectiveOperationException {
        Map<String, String> now = read();
        if (last != null && !now.equals(last)) {
            Set<String> names = new HashSet<>(last.keySet());
            names.addAll(now.keySet());
            for (String name : names) {
                long before = digest(last.get(name));
                long after = digest(now.get(name));
                if (before != after) {
                    report.append("target\t").append(name).append('\n');
                    DifaRoot.reportChange(0, before, after, DifaDigest.NO_KEY, report);
                }
            }
        }
        last = now;
    }

    private static Map<String, String> read() throws ReflectiveOperationException {
        Map<String, String> values = new HashMap<>();
        Properties properties = System.getProperties();
        for (String name : properties.stringPropertyNames()) {
            String value = properties.getProperty(name);
            String[] known = PROPERTIES.get(name);
            if (known == null || known[0] != value) {
                known = new String[] {value, "property\t" + name.replace('\t', ' ').replace('\n', ' '), withoutRandomNames(value)};
                PROPERTIES.put(name, known);
            }
            values.put(known[1], known[2]);
        }
        // Spring Boot sets this to the id of the process, for its logs.
        values.remove("property\tPID");
        // The JDK sets this and its own default when it is first asked, which changes nothing.
        String givenZone = values.remove("property\tuser.timezone");
        TimeZone zone = (TimeZone) staticField(TimeZone.class, "defaultTimeZone");
        String zoneName = zone == null ? null : zone.getClass().getClassLoader() == null ? zone.getID() : zone.getClass().getName();
        values.put("default\ttime zone", zoneName == null || zoneName.equals(givenZone) ? null : zoneName);
        values.put("default\tlocale", Locale.getDefault().toString());
        for (String category : new String[] {"Format", "Display"}) {
            Object locale = staticField(Locale.class, "default" + category + "Locale");
            values.put("default\t" + category.toLowerCase(Locale.ROOT) + " locale", (locale == null ? Locale.getDefault() : locale).toString());
        }
        values.put("default\tstandard input", kindOf(System.in));
        values.put("default\tstandard output", kindOf(System.out));
        values.put("default\tstandard error", kindOf(System.err));
        values.put("default\thandler of uncaught exceptions", kindOf(Thread.getDefaultUncaughtExceptionHandler()));
        values.put("default\tinterruption of the tests' thread", Thread.currentThread().isInterrupted() ? "yes" : null);
        return values;
    }

    /** The JDK names a temporary file or folder by a long random number. */
    static String withoutRandomNames(String value) {
        return value != null && new File(value).isAbsolute() ? RANDOM_NUMBER.matcher(value).replaceAll("") : value;
    }

    private static Object staticField(Class<?> type, String name) throws ReflectiveOperationException {
        return DifaDigest.accessible(type.getDeclaredField(name)).get(null);
    }

    private static String kindOf(Object object) {
        return object == null ? null : Long.toString(DifaLayout.digestOfName(object.getClass()));
    }

    private static long digest(String value) {
        return value == null ? 0 : DifaDigest.mix(0, DifaSecrets.digest(value));
    }
}
