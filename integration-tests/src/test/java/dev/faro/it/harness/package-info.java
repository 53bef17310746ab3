/**
 * Runs jobs on the built jar in a real Spark, which the test's own JVM never starts.
 *
 * <p>A test describes an application as a {@link dev.faro.it.harness.Setup}, and sends it jobs:
 * serializable lambdas that run in a driver JVM and return plain values. Assertions stay in the
 * test's JVM.
 *
 * <p>Jobs are compiled once, against Scala 2.12, and must link on 2.13 too. They may use Spark's
 * Java API and any Scala method that has no {@code Seq} in its signature. What they capture and
 * return holds no Scala object, not even a tuple, as serialized forms differ between the two.
 */
package dev.faro.it.harness;
