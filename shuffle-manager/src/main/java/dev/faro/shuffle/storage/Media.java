package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Encryption;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Where output can be put, and in what form. Any thread may call. */
public record Media(
    FaroConf conf,
    Tiers tiers,
    SpillDirectories spillDirectories,
    ShuffleFiles shuffleFiles,
    @Nullable Encryption encryption,
    BooleanSupplier compressInMemory,
    LogOnce log) {
  /** Small enough that moving one run to disk is brief, and frees little more than was needed. */
  private static final int MAX_MEMORY_RUN_BYTES = 8 << 20;

  /** Smaller gaps would cut a large output into crumbs. */
  private static final int MIN_MEMORY_RUN_BYTES = 512 << 10;

  /** Returns room for at least the next bytes, and for as much of what is expected as is easy. */
  public Medium place(int shuffleId, int nextBytes, long expectedBytes) throws IOException {
    long wanted = Math.max(nextBytes, Math.min(expectedBytes, MAX_MEMORY_RUN_BYTES));
    long minimum = Math.min(wanted, MIN_MEMORY_RUN_BYTES);
    Extent extent = tiers.forHostBytes(shuffleId, minimum, wanted);
    return extent == null ? newFile() : new InMemory(extent);
  }

  public OnDisk newFile() {
    return OnDisk.owning(spillDirectories, newKeyStream());
  }

  public Encryption.@Nullable KeyStream newKeyStream() {
    return encryption == null ? null : encryption.newStream();
  }

  public Compressor newCompressor() {
    return new Compressor(conf.diskCodec(), conf.zstdLevel());
  }
}
