package dev.faro.shuffle.storage;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.protocol.Compressor;

/**
 * What all of an executor's map outputs share.
 *
 * @param maxRawBytes how much of one shuffle stays uncompressed in memory
 */
record StorageContext(
    FaroConf conf, TieredAllocator allocator, ShuffleFiles shuffleFiles, long maxRawBytes) {
  Compressor newCompressor() {
    return new Compressor(conf.diskCodec(), conf.zstdLevel());
  }
}
