import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.xerces.parsers.SAXParser;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** Parses one document of the suite for well-formedness, and throws if Xerces gives the wrong answer. */
public final class XercesDriver {
    /** The rows of cases.tsv by test: its path, its type and whether it uses namespaces. */
    private static final Map<String, String[]> CASES = new HashMap<>();

    private static final class LocalFilesOnly extends DefaultHandler {
        @Override
        public InputSource resolveEntity(String publicId, String systemId) throws SAXException {
            if (systemId != null && systemId.matches("(?!file:/(?!/[^/]))[a-zA-Z][a-zA-Z0-9+.-]*:.*")) {
                throw new SAXException("not a local file: " + systemId);
            }
            return null;
        }
    }

    public static void main(String[] arguments) throws IOException, SAXException {
        Path suite = Path.of(arguments[0]);
        if (CASES.isEmpty()) {
            for (String line : Files.readAllLines(suite.resolve("cases.tsv"))) {
                CASES.put(line.split("\t")[0], line.split("\t"));
            }
        }
        String[] row = CASES.get(arguments[1]);
        SAXParser parser = new SAXParser();
        parser.setFeature("http://xml.org/sax/features/namespaces", row[2].equals("yes"));
        DefaultHandler handler = new LocalFilesOnly();
        parser.setErrorHandler(handler);
        parser.setEntityResolver(handler);
        Exception rejection = null;
        try {
            parser.parse(suite.resolve(row[0]).toUri().toString());
        } catch (SAXException | IOException error) {
            rejection = error;
        }
        if ((rejection != null) != row[1].equals("not-wf")) {
            throw new AssertionError(row[1] + " document " + (rejection == null ? "accepted" : "rejected"), rejection);
        }
    }
}
