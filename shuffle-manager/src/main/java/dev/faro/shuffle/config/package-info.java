/** Internal. Faro's settings, and the memory limits that follow from them and from Spark's. */
package dev.faro.shuffle.config;
