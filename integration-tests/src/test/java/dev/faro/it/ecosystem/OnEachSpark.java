package dev.faro.it.ecosystem;

import dev.faro.it.harness.Spark;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/**
 * A test that takes each {@link Spark} that has the libraries, or the one in {@code faro.spark}.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@ArgumentsSource(OnEachSpark.Releases.class)
@interface OnEachSpark {

  /** Lists the releases. */
  final class Releases implements ArgumentsProvider {
    @Override
    public Stream<Arguments> provideArguments(
        ParameterDeclarations parameters, ExtensionContext context) {
      return Stream.of(Spark.V3_5, Spark.V4_0)
          .filter(spark -> spark.version.equals(System.getProperty("faro.spark", spark.version)))
          .map(Arguments::of);
    }
  }
}
