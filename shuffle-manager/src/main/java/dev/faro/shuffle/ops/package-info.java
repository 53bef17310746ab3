/** Internal. What an operator sees: counters and one-line notices. */
package dev.faro.shuffle.ops;
