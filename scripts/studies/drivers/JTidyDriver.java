import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.w3c.tidy.Tidy;

/** Tidies one page, with the settings that the manifest names for it. Whatever JTidy throws is the failure. */
public final class JTidyDriver {
    public static void main(String[] arguments) throws IOException {
        Path pages = Path.of(arguments[0]);
        Tidy tidy = new Tidy();
        tidy.setErrout(new PrintWriter(new StringWriter()));
        tidy.setConfigurationFromProps(settings(pages, arguments[1]));
        byte[] page = Files.readAllBytes(pages.resolve(arguments[1]));
        tidy.parse(new ByteArrayInputStream(page), new ByteArrayOutputStream());
    }

    private static Properties settings(Path pages, String page) throws IOException {
        Properties settings = new Properties();
        for (String line : Files.readAllLines(pages.resolve("manifest.tsv"))) {
            String[] cells = line.split("\t", -1);
            if (cells[0].equals(page) && !cells[2].isEmpty()) {
                try (InputStream file = Files.newInputStream(pages.resolve(cells[2]))) {
                    settings.load(file);
                }
                return settings;
            }
        }
        settings.setProperty("tidy-mark", "false");
        settings.setProperty("wrap", "0");
        return settings;
    }
}
