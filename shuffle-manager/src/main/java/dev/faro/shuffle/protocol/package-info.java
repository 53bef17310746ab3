/** Internal. What readers and owners say to each other. */
package dev.faro.shuffle.protocol;
