import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Negates one random condition of a method, in place. Arguments: a jar, a method such as a.B.run(I)V, and a seed. */
public final class Negations {
    public static void main(String[] arguments) throws Exception {
        int dot = arguments[1].lastIndexOf('.');
        try (FileSystem jar = FileSystems.newFileSystem(Path.of(arguments[0]))) {
            Path file = jar.getPath(arguments[1].substring(0, dot).replace('.', '/') + ".class");
            ClassNode type = new ClassNode();
            new ClassReader(Files.readAllBytes(file)).accept(type, 0);
            List<JumpInsnNode> conditions = new ArrayList<>();
            for (MethodNode method : type.methods) {
                for (AbstractInsnNode it : method.instructions) {
                    boolean isCondition = it instanceof JumpInsnNode && it.getOpcode() != Opcodes.GOTO && it.getOpcode() != Opcodes.JSR;
                    if (isCondition && arguments[1].substring(dot + 1).equals(method.name + method.desc)) {
                        conditions.add((JumpInsnNode) it);
                    }
                }
            }
            JumpInsnNode chosen = conditions.get(new Random(Long.parseLong(arguments[2])).nextInt(conditions.size()));
            // Each opcode lies beside its opposite.
            int first = chosen.getOpcode() >= Opcodes.IFNULL ? Opcodes.IFNULL : Opcodes.IFEQ;
            chosen.setOpcode(first + ((chosen.getOpcode() - first) ^ 1));
            ClassWriter writer = new ClassWriter(0);
            type.accept(writer);
            Files.write(file, writer.toByteArray());
        }
    }
}
