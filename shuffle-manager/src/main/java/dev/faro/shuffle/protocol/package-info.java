/** Internal. Frames, codecs, and the requests and responses between executors. */
package dev.faro.shuffle.protocol;
