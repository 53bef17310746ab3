/** Tests of the last commit as a new user gets it. They run under {@code -Prelease}. */
package dev.faro.it.release;
