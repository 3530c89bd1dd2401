package difa.agent;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Starts the agent. It uses no lambda and little of the JDK, as every class that it loads delays the program. */
public final class Agent implements Consumer<Object> {
    /** As {@code difa-profile run} exits when the failure is its own. */
    private static final int OWN_FAILURE = 125;

    static Instrumentation instrumentation;

    private Agent() {}

    public static void premain(String options, Instrumentation given) {
        // Given twice, the first has already set everything up.
        if (instrumentation != null) {
            return;
        }
        instrumentation = given;
        String problem;
        try (ZipFile jar = new ZipFile(new File(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI()))) {
            problem = startLibrary(jar, options);
            if (problem == null) {
                defineRuntime(jar);
                Places.watch();
                Inputs.prepare();
                given.addTransformer(new Transformer());
                Inputs.noteLaunch();
            }
        } catch (IOException | URISyntaxException | ClassNotFoundException failure) {
            problem = failure.getMessage();
        } catch (SecurityException denied) {
            problem = "the security manager stops the agent (" + denied.getMessage()
                    + "): grant java.security.AllPermission to difa-agent.jar in the policy file";
        }
        // A test's child goes on untraced, and its test is then always due.
        if (problem != null && !String.valueOf(options).contains(",process=")) {
            System.err.println("difa-profile: " + problem);
            Runtime.getRuntime().halt(OWN_FAILURE);
        }
    }

    private static String startLibrary(ZipFile jar, String options) throws IOException {
        String command = System.getProperty("sun.java.command", "java");
        try {
            return start(options, command);
        } catch (UnsatisfiedLinkError notGivenAsAgentPath) {
            NativeLibrary.load(jar);
            return start(options, command);
        }
    }

    /** The probes live in {@code java.lang}, the one package that every class loader and module can see. */
    private static void defineRuntime(ZipFile jar) throws IOException, ClassNotFoundException {
        List<String> names = new ArrayList<>();
        for (Enumeration<? extends ZipEntry> entries = jar.entries(); entries.hasMoreElements(); ) {
            ZipEntry entry = entries.nextElement();
            if (entry.getName().startsWith("java/lang/Difa")) {
                Class<?> defined = define(read(jar, entry));
                names.add(defined.getName());
                if (defined.getName().equals("java.lang.DifaNative")) {
                    // HotSpot warns unless a class of the boot loader is what calls the method that binds.
                    Optional.of(defined).ifPresent(new Agent());
                }
            }
        }
        // Were one first initialised with the stack nearly full, it could fail and stay unusable.
        // The exception is slow to initialise, and waits for a shallow stack.
        names.remove("java.lang.DifaCallers");
        for (String name : names) {
            Class.forName(name, true, null);
        }
    }

    static byte[] read(ZipFile jar, ZipEntry entry) throws IOException {
        byte[] bytes = new byte[(int) entry.getSize()];
        try (DataInputStream in = new DataInputStream(jar.getInputStream(entry))) {
            in.readFully(bytes);
        }
        return bytes;
    }

    /** Returns null, or the reason why the agent cannot run. */
    private static native String start(String options, String command);

    private static native Class<?> define(byte[] bytes);

    /** Binds the native methods of {@code DifaNative}, which it is given. */
    @Override
    public native void accept(Object difaNative);
}
