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
            if (!Files.isRegularFile(library) || Files.size(library) != entry.getSize()) {
                Path partial = Files.createTempFile(Files.createDirectories(library.getParent()), ".tmp", "");
                Files.move(Files.write(partial, Agent.read(jar, entry)), library, StandardCopyOption.ATOMIC_MOVE);
            }
            System.load(library.toAbsolutePath().toString());
        } catch (IOException | UnsatisfiedLinkError failure) {
            throw new IOException(
                    "cannot unpack and load " + library + " (" + failure
                            + "): set DIFA_CACHE to a folder that is writable and not mounted noexec",
                    failure);
        }
    }

    private static Path cache() {
        String chosen = System.getenv("DIFA_CACHE");
        if (chosen != null && !chosen.isEmpty()) {
            return Paths.get(chosen);
        }
        String caches = System.getenv("XDG_CACHE_HOME");
        return caches != null && !caches.isEmpty()
                ? Paths.get(caches, "difa-profile")
                : Paths.get(System.getProperty("user.home"), ".cache", "difa-profile");
    }
}
