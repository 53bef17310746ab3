package dev.faro.shuffle.storage;

/**
 * What the driver is told of a map's output.
 *
 * @param sizes for each partition, about what the sort shuffle would have written; zero is exact
 * @param rowChecksum what Spark 4.1 and later compare between attempts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record MapSummary(long[] sizes, long rowChecksum) {}
