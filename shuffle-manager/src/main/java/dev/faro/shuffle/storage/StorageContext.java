package dev.faro.shuffle.storage;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.protocol.Compressor;
import java.util.function.BooleanSupplier;

/**
 * What all of an executor's map outputs share.
 *
 * @param compressInMemory whether a map that starts now should compress frames in memory too
 */
record StorageContext(
    FaroConf conf,
    TieredAllocator allocator,
    ShuffleFiles shuffleFiles,
    BooleanSupplier compressInMemory) {
  Compressor newCompressor() {
    return new Compressor(conf.diskCodec(), conf.zstdLevel());
  }
}
