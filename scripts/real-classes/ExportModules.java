import java.io.BufferedOutputStream;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes the classes of each of the running JDK's modules to FOLDER/MODULE.jar. */
public final class ExportModules {
    private ExportModules() {}

    private static boolean isClass(String name) {
        return name.endsWith(".class") && !name.equals("module-info.class");
    }

    public static void main(String[] arguments) throws IOException {
        for (ModuleReference module : ModuleFinder.ofSystem().findAll()) {
            Path jar = Path.of(arguments[0], module.descriptor().name() + ".jar");
            try (ModuleReader reader = module.open();
                    ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
                out.setLevel(Deflater.NO_COMPRESSION);
                for (String name : reader.list().filter(ExportModules::isClass).toList()) {
                    out.putNextEntry(new ZipEntry(name));
                    reader.open(name).orElseThrow().transferTo(out);
                }
            }
        }
    }
}
