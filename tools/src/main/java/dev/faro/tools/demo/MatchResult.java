package dev.faro.tools.demo;

import java.io.Serializable;

/**
 * Whether two results hold the same rows.
 *
 * @param note a row that only one side has, or that doubles were only nearly equal; else empty
 */
record MatchResult(boolean equal, String note) implements Serializable {}
