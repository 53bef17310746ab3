/** The shuffle manager. Only {@link dev.faro.shuffle.FaroShuffleManager} is public API. */
package dev.faro.shuffle;
