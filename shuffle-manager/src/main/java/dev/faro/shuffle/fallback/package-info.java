/** Internal. Which shuffles go to Spark's sort shuffle instead of Faro, and why. */
package dev.faro.shuffle.fallback;
