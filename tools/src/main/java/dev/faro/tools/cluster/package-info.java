/** Internal. Starts one Spark application per shuffle, and measures the jobs sent to it. */
package dev.faro.tools.cluster;
