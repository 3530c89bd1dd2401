import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.xerces.parsers.SAXParser;
import org.xml.sax.InputSource;
import org.xml.sax.helpers.DefaultHandler;

/** Parses a document with Xerces, a given number of times. */
public final class ParseRepeatedly {
    private ParseRepeatedly() {}

    public static void main(String[] args) throws Exception {
        byte[] document = Files.readAllBytes(Paths.get(args[0]));
        SAXParser parser = new SAXParser();
        parser.setContentHandler(new DefaultHandler());
        for (int round = Integer.parseInt(args[1]); round > 0; round--) {
            parser.parse(new InputSource(new ByteArrayInputStream(document)));
        }
    }
}
