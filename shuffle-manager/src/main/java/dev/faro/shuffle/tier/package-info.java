/** Internal. The memory and files that output can be put in, and which to try first. */
package dev.faro.shuffle.tier;
