/**
 * Internal. Starts a Spark driver in a JVM of its own and runs code in it. The commands in {@code
 * bin/} and the integration tests both launch Spark this way.
 *
 * <p>Describe the driver with a {@link dev.faro.tools.launcher.SubmitCommand}, start it as a {@link
 * dev.faro.tools.launcher.DriverProcess}, and send it {@link dev.faro.tools.launcher.DriverCall}s.
 * {@link dev.faro.tools.launcher.TestHosts} makes its executors look like separate hosts.
 */
package dev.faro.tools.launcher;
