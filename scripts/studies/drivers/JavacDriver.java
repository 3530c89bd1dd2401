import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Compiles one Jacks test, and throws if javac disagrees with its verdict. */
public final class JavacDriver {
    private static final int ACCEPTED = 0;
    private static final int REJECTED = 1;

    public static void main(String[] arguments) throws IOException {
        Path test = Path.of(arguments[0], arguments[1]);
        Path sources = test.resolve("sources");
        // The classes stay off the class path, so that a second run compiles what the first did.
        Path classes = Files.createDirectories(test.resolve("classes"));
        List<String> verdictAndFiles = Files.readAllLines(test.resolve("case.txt"));
        List<String> options = new ArrayList<>(List.of("-source", "8", "-target", "8", "-encoding", "ISO-8859-1"));
        options.addAll(List.of("-cp", sources.toString(), "-d", classes.toString()));
        verdictAndFiles.stream().skip(1).forEach(file -> options.add(sources.resolve(file).toString()));
        PrintWriter messages = new PrintWriter(System.out, true);
        int status = com.sun.tools.javac.Main.compile(options.toArray(new String[0]), messages);
        if (status != (verdictAndFiles.get(0).equals("PASS") ? ACCEPTED : REJECTED)) {
            throw new AssertionError("expected " + verdictAndFiles.get(0) + ", and javac ended with " + status);
        }
    }
}
