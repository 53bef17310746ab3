package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Encryption;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** This executor's shuffles. Any thread may call. */
public final class BlockStore implements AutoCloseable {
  private final Media media;
  private final Map<Integer, StoredShuffle> shuffles = new ConcurrentHashMap<>();
  private volatile boolean closed;

  /** The pools are in order of preference, and stay the caller's to close. */
  public BlockStore(
      FaroConf conf,
      List<Pool> pools,
      List<Path> localDirs,
      ShuffleFiles shuffleFiles,
      @Nullable Encryption encryption,
      BooleanSupplier compressInMemory,
      LogOnce log) {
    media =
        new Media(
            conf,
            new Tiers(pools, this::evictOne),
            new SpillDirectories(localDirs, log),
            shuffleFiles,
            encryption,
            compressInMemory,
            log);
  }

  /** If the shuffle is removed meanwhile, what the builder publishes is freed at once. */
  public MapOutputWriter newOutput(int shuffleId, long mapId, int partitions) {
    StoredShuffle shuffle = shuffles.computeIfAbsent(shuffleId, StoredShuffle::new);
    if (closed) {
      shuffle.stop(media.conf().shuffleService());
    }
    return new MapOutputWriter(media, shuffle, mapId, partitions);
  }

  public StoredShuffle read(int shuffleId) {
    StoredShuffle shuffle = shuffles.get(shuffleId);
    if (shuffle == null) {
      return StoredShuffle.absent();
    }
    shuffle.touch();
    return shuffle;
  }

  public Set<Integer> shuffleIds() {
    return Set.copyOf(shuffles.keySet());
  }

  /** Bytes that are on lease are freed when the lease ends. */
  public void remove(int shuffleId) {
    StoredShuffle shuffle = shuffles.remove(shuffleId);
    if (shuffle != null) {
      shuffle.remove();
    }
  }

  /**
   * Returns GPU memory of the store's, which a map can publish as it is; null if there is no room.
   */
  public @Nullable Extent allocateForKernel(long bytes) throws IOException {
    return media.tiers().forKernel(bytes);
  }

  public boolean migrates() {
    return media.conf().migration();
  }

  private boolean evictOne(MemoryKind kind, int olderThanShuffle) throws IOException {
    record Candidate(StoredShuffle shuffle, long lastUseNanos) {}
    List<Candidate> coldestFirst =
        shuffles.values().stream()
            .filter(shuffle -> shuffle.id < olderThanShuffle && shuffle.residentsIn(kind) > 0)
            .map(shuffle -> new Candidate(shuffle, shuffle.lastUseNanos()))
            .sorted(Comparator.comparingLong(Candidate::lastUseNanos))
            .toList();
    for (Candidate candidate : coldestFirst) {
      if (candidate.shuffle.spillOne(kind, media)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void close() {
    closed = true;
    shuffles.values().forEach(shuffle -> shuffle.stop(media.conf().shuffleService()));
    shuffles.clear();
  }
}
