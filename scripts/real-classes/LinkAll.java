import java.io.IOException;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Makes the JVM link, and so verify, each class of the given jars. Prints a line for each: its name, and `ok` or the error. */
public final class LinkAll {
    private LinkAll() {}

    public static void main(String[] jars) throws IOException {
        StringBuilder out = new StringBuilder();
        for (String jar : jars) {
            try (ZipFile zip = new ZipFile(jar)) {
                for (ZipEntry entry : Collections.list(zip.entries())) {
                    String file = entry.getName();
                    if (file.endsWith(".class") && !file.startsWith("META-INF/") && !file.equals("module-info.class")) {
                        String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
                        out.append(name).append('\t').append(link(name)).append('\n');
                    }
                }
            }
        }
        System.out.print(out);
    }

    private static String link(String name) {
        try {
            // HotSpot links a class before it lists its members, and does not initialise it.
            Class.forName(name, false, LinkAll.class.getClassLoader()).getConstructors();
            return "ok";
        } catch (LinkageError | ClassNotFoundException | SecurityException failure) {
            return failure.toString().replace('\n', ' ');
        }
    }
}
