package difa.agent;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.PrivilegedAction;
import java.util.Map;
import java.util.Properties;

/** Writes what this JVM was given: on each line a kind, a name and a value, apart by tabs. */
final class JvmDescription implements PrivilegedAction<String> {
    private final Properties properties;
    private final Map<?, ?> settings;
    private final StringBuilder text = new StringBuilder();

    /** {@code settings} is null at the JVM's start, when no build tool has told it anything. */
    JvmDescription(Properties properties, Map<?, ?> settings) {
        this.properties = properties;
        this.settings = settings;
    }

    @Override
    public String run() {
        String folder = properties.getProperty(settings == null ? "user.dir" : "basedir", properties.getProperty("user.dir", ""));
        add("folder", new File(folder).getAbsolutePath(), "");
        String module = settings == null ? null : DifaNative.module(folder);
        if (module != null) {
            add("module", module, "");
        }
        for (String name : properties.stringPropertyNames()) {
            add("property", name, properties.getProperty(name));
        }
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            add("variable", variable.getKey(), variable.getValue());
        }
        // The console launcher, and Surefire without a fork, load the tests with a loader of their own.
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        for (; loader != null && loader != ClassLoader.getSystemClassLoader(); loader = loader.getParent()) {
            for (URL url : loader instanceof URLClassLoader ? ((URLClassLoader) loader).getURLs() : new URL[0]) {
                if (url.getProtocol().equals("file")) {
                    add("location", url.getPath(), "");
                }
            }
        }
        addOptions();
        if (settings != null) {
            for (Map.Entry<?, ?> setting : settings.entrySet()) {
                add("setting", String.valueOf(setting.getKey()), String.valueOf(setting.getValue()));
            }
            addTimeZone();
        }
        return text.toString();
    }

    private void addOptions() {
        try {
            for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
                add("option", option, "");
            }
        } catch (LinkageError withoutManagement) {
            // A modular program need not have that module, and then its options are not compared.
        }
    }

    private void addTimeZone() {
        try {
            add("zone", DifaDefaults.systemTimeZone(), "");
        } catch (ReflectiveOperationException ofAnotherJdk) {
            add("zone", String.valueOf(System.getenv("TZ")), "");
        }
    }

    private void add(String kind, String name, String value) {
        text.append(kind).append('\t').append(oneCell(name)).append('\t').append(oneCell(value)).append('\n');
    }

    private static String oneCell(String cell) {
        return cell.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t");
    }
}
