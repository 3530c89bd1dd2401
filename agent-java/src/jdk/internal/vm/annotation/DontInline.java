package jdk.internal.vm.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/**
 * Stands in at compile time for HotSpot's own annotation, which it honours in boot classes from Java 9 on. Inlining the
 * larger probes everywhere costs the JIT compilers more than it saves.
 */
@Retention(RetentionPolicy.RUNTIME)
public @interface DontInline {}
