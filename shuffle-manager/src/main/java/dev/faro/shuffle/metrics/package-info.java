/** Internal. Counters, log lines, Spark metrics and the UI tab. */
package dev.faro.shuffle.metrics;
