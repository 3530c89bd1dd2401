import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.spi.ToolProvider;

/**
 * Runs the JDK's tools in one warm JVM. Each line of input has a file for the output, a tool and its arguments,
 * separated by tabs, and is answered with the tool's exit status.
 */
public final class Compiler {
    private Compiler() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] words = line.split("\t");
            int status;
            try (Writer file = Files.newBufferedWriter(Paths.get(words[0]));
                    PrintWriter output = new PrintWriter(file)) {
                ToolProvider tool = ToolProvider.findFirst(words[1]).orElseThrow();
                status = tool.run(output, output, Arrays.copyOfRange(words, 2, words.length));
            }
            System.out.println(status);
        }
    }
}
