import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVRecord;

/** Reads a table with Commons CSV, a given number of times. It calls the JDK for each character. */
public final class ReadCsvRepeatedly {
    private ReadCsvRepeatedly() {}

    public static void main(String[] args) throws Exception {
        String table = Files.readString(Paths.get(args[0]));
        long cells = 0;
        for (int round = Integer.parseInt(args[1]); round > 0; round--) {
            for (CSVRecord row : CSVFormat.DEFAULT.parse(new StringReader(table))) {
                cells += row.size();
            }
        }
        if (cells == 0) {
            throw new IllegalArgumentException("the table is empty");
        }
    }
}
