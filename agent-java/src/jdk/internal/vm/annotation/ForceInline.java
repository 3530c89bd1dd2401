package jdk.internal.vm.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands in at compile time for HotSpot's own annotation, as {@link DontInline} does. */
@Retention(RetentionPolicy.RUNTIME)
public @interface ForceInline {}
