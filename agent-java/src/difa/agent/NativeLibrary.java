package difa.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Unpacks the library that the jar carries into the user's cache, and loads it. */
final class NativeLibrary {
    private NativeLibrary() {}

    static void load(ZipFile jar) throws IOException {
        String name = System.mapLibraryName("difa_agent");
        ZipEntry entry = jar.getEntry(name);
        if (entry == null) {
            throw new IOException(jar.getName() + " was built for another system: run `difa-profile agent --output DIR` here");
        }
        Path library = cache().resolve(Long.toHexString(entry.getSize() << 32 | entry.getCrc())).resolve(name);
        try {
            if (!hasSize(library, entry.getSize())) {
                unpack(Agent.read(jar, entry), library);
            }
            System.load(library.toAbsolutePath().toString());
        } catch (IOException | UnsatisfiedLinkError failure) {
            throw new IOException(
                    "cannot unpack and load " + library + " (" + failure
                            + "): set DIFA_CACHE to a folder that is writable and not mounted noexec",
                    failure);
        }
    }

    private static void unpack(byte[] bytes, Path library) throws IOException {
        Path partial = Files.createTempFile(Files.createDirectories(library.getParent()), ".tmp", "");
        try {
            Files.move(Files.write(partial, bytes), library, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            Files.deleteIfExists(partial);
            // Windows does not replace a library that another JVM has meanwhile unpacked and loaded.
            if (!hasSize(library, bytes.length)) {
                throw failure;
            }
        }
    }

    private static boolean hasSize(Path file, long size) throws IOException {
        return Files.isRegularFile(file) && Files.size(file) == size;
    }

    private static Path cache() {
        String chosen = System.getenv("DIFA_CACHE");
        if (chosen != null && !chosen.isEmpty()) {
            return Paths.get(chosen);
        }
        String system = System.getProperty("os.name");
        String home = System.getProperty("user.home");
        if (system.startsWith("Mac")) {
            return Paths.get(home, "Library", "Caches", "difa-profile");
        }
        String caches = System.getenv(system.startsWith("Windows") ? "LOCALAPPDATA" : "XDG_CACHE_HOME");
        return caches != null && !caches.isEmpty() ? Paths.get(caches, "difa-profile") : Paths.get(home, ".cache", "difa-profile");
    }
}
