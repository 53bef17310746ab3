package dev.faro.it.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/**
 * A test that takes a {@link Spark}. The long suite runs it on the oldest and the newest release,
 * and {@code -Dfaro.spark=4.3} on that one alone, whatever {@link #quick} says.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}", allowZeroInvocations = true)
@ArgumentsSource(OnSpark.Releases.class)
public @interface OnSpark {
  /** The releases on which the quick suite runs the test, which may be none. */
  Spark[] quick() default {Spark.V3_5, Spark.V4_3};

  /** Lists the releases for one test. */
  final class Releases implements ArgumentsProvider {
    @Override
    public Stream<Arguments> provideArguments(
        ParameterDeclarations parameters, ExtensionContext context) {
      String only = System.getProperty("faro.spark");
      Spark[] releases =
          only != null
              ? Spark.values()
              : Suite.isLong()
                  ? new Spark[] {Spark.V3_5, Spark.V4_3}
                  : context.getRequiredTestMethod().getAnnotation(OnSpark.class).quick();
      return Arrays.stream(releases)
          .filter(spark -> only == null || spark.version.equals(only))
          .map(Arguments::of);
    }
  }
}
