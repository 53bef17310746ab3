/** Internal. The piece: the self-describing, checksummed unit in which bytes are kept and sent. */
package dev.faro.shuffle.format;
