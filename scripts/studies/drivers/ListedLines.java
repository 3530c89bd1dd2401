import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.pitest.bytecode.analysis.ClassTree;
import org.pitest.mutationtest.build.InterceptorParameters;
import org.pitest.mutationtest.build.InterceptorType;
import org.pitest.mutationtest.build.MutationInterceptor;
import org.pitest.mutationtest.build.MutationInterceptorFactory;
import org.pitest.mutationtest.engine.Mutater;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.plugin.Feature;

/** A plug-in of PIT that keeps only the mutants on some lines. The property `lines` names a file of `CLASS:LINE`. */
public final class ListedLines implements MutationInterceptorFactory, MutationInterceptor {
    private final Set<String> lines;

    public ListedLines() {
        try {
            lines = new HashSet<>(Files.readAllLines(Paths.get(System.getProperty("lines"))));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    @Override
    public Collection<MutationDetails> intercept(Collection<MutationDetails> mutants, Mutater mutater) {
        return mutants.stream()
                .filter(mutant -> lines.contains(mutant.getClassName().asJavaName() + ":" + mutant.getLineNumber()))
                .collect(Collectors.toList());
    }

    @Override
    public MutationInterceptor createInterceptor(InterceptorParameters parameters) {
        return this;
    }

    @Override
    public Feature provides() {
        return Feature.named("listed").withOnByDefault(true).withDescription(description());
    }

    @Override
    public String description() {
        return "Keeps the mutants on listed lines";
    }

    @Override
    public InterceptorType type() {
        return InterceptorType.FILTER;
    }

    @Override
    public void begin(ClassTree type) {}

    @Override
    public void end() {}
}
