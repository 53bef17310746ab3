package dev.faro.it.harness;

import java.util.List;

/**
 * Where an application's classes come from.
 *
 * @param driverClassPath what precedes Spark's jars on the driver
 * @param executorClassPath the entries of {@code spark.executor.extraClassPath}
 * @param options for {@code spark-submit}
 * @param program the application's jar, as {@code spark-submit} takes it
 */
record Submission(
    List<String> driverClassPath,
    List<String> executorClassPath,
    List<String> options,
    String program) {}
