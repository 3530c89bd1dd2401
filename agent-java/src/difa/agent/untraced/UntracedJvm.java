package difa.agent.untraced;

import difa.agent.Inputs;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Runs one test in a JVM like this one, less the agent. {@link UntracedTest} is the other side. Internal. */
public final class UntracedJvm {
    /** For the JVM's start and the test's set-up. */
    private static final long PATIENCE = TimeUnit.MINUTES.toNanos(5);

    private UntracedJvm() {}

    /** Returns null if the test passed, or else what went wrong. One runs at a time, so that none slows another. */
    public static synchronized String run(Properties request, long tracedNanos) {
        boolean wasInterrupted = Thread.interrupted();
        try {
            Path folder = Files.createTempDirectory("difa-untraced");
            File jar = folder.resolve("class-path.jar").toFile();
            File answer = folder.resolve("answer").toFile();
            try {
                return run(request, tracedNanos, jar, answer);
            } finally {
                Arrays.asList(jar, answer, folder.toFile()).forEach(File::delete);
            }
        } catch (IOException | URISyntaxException | RuntimeException | LinkageError failure) {
            return "its JVM could not be started (" + failure + ")";
        } catch (InterruptedException interruption) {
            wasInterrupted = true;
            return "it was interrupted";
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static String run(Properties request, long tracedNanos, File jar, File answer) throws IOException, URISyntaxException, InterruptedException {
        Properties given = Inputs.givenProperties();
        File agent = new File(UntracedJvm.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        writeClassPath(jar, given, agent);
        List<String> command = new ArrayList<>();
        command.add(new File(given.getProperty("java.home"), "bin/java").getPath());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream().filter(option -> isPassedOn(option, agent)).forEach(command::add);
        command.addAll(Arrays.asList("-cp", jar.getPath(), UntracedTest.class.getName(), answer.getPath()));
        File nowhere = new File(File.separatorChar == '/' ? "/dev/null" : "NUL");
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(nowhere);
        // Their options are among the JVM's arguments.
        builder.environment().keySet().removeAll(Arrays.asList("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));

        // Properties may hold secrets, so they go into no file.
        given.stringPropertyNames().forEach(name -> request.setProperty(UntracedTest.PROPERTY + name, given.getProperty(name)));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        request.store(bytes, null);
        Process process = builder.start();
        try (DataOutputStream input = new DataOutputStream(process.getOutputStream())) {
            input.writeInt(bytes.size());
            bytes.writeTo(input);
            input.flush();
            if (!process.waitFor(tracedNanos + PATIENCE, TimeUnit.NANOSECONDS)) {
                return "it did not end";
            }
        } finally {
            process.destroyForcibly();
        }
        String text = answer.exists() ? new String(Files.readAllBytes(answer.toPath()), StandardCharsets.UTF_8) : "its JVM ended with status " + process.exitValue();
        return text.equals(UntracedTest.PASSED) ? null : text;
    }

    private static boolean isPassedOn(String option, File agent) {
        String name = option.split("=", 2)[0];
        boolean isOurs = name.startsWith("-agentpath:") && name.contains("difa")
                || name.startsWith("-javaagent:") && new File(name.substring("-javaagent:".length())).getName().equals(agent.getName());
        // A debugger's port is taken, and on Java 8 Gradle's security manager reads the worker's settings from its input.
        boolean isForThisProcess = name.startsWith("-agentlib:jdwp") || name.startsWith("-Xrunjdwp") || option.startsWith("-Djava.security.manager=worker.");
        return option.startsWith("-") && !isOurs && !isForThisProcess;
    }

    /** A class path may be too long for a command line. */
    private static void writeClassPath(File jar, Properties given, File agent) throws IOException {
        List<String> urls = new ArrayList<>();
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        for (; loader != null && loader != ClassLoader.getSystemClassLoader(); loader = loader.getParent()) {
            int position = 0;
            for (URL url : loader instanceof URLClassLoader ? ((URLClassLoader) loader).getURLs() : new URL[0]) {
                urls.add(position++, url.toString().replace(" ", "%20"));
            }
        }
        int position = 0;
        // Surefire's own jar names JUnit's launcher, which the class path that it shows to tests lacks.
        for (String property : new String[] {"surefire.real.class.path", "java.class.path"}) {
            for (String entry : given.getProperty(property, "").split(File.pathSeparator)) {
                if (!entry.isEmpty()) {
                    urls.add(position++, new File(entry).toURI().toASCIIString());
                }
            }
        }
        urls.add(agent.toURI().toASCIIString());
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, String.join(" ", urls));
        new JarOutputStream(Files.newOutputStream(jar.toPath()), manifest).close();
    }
}
