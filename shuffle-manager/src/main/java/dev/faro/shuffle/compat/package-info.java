/**
 * Internal. Every difference between Spark versions, and every reach into Spark's private fields.
 */
package dev.faro.shuffle.compat;
