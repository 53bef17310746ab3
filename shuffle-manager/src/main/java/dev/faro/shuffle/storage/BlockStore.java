package dev.faro.shuffle.storage;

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
import org.jspecify.annotations.Nullable;

/** All map output that this executor holds. Thread-safe. */
public final class BlockStore implements AutoCloseable {
  private final StorageContext storage;
  private final Map<Integer, StoredShuffle> shuffles = new ConcurrentHashMap<>();
  private volatile boolean closed;

  /**
   * @param pools in order of preference. The caller closes them, after the store.
   * @param maxRawBytes once a shuffle has written this much, the rest is compressed in memory too
   */
  public BlockStore(
      FaroConf conf,
      List<Pool> pools,
      List<Path> localDirs,
      ShuffleFiles shuffleFiles,
      @Nullable Encryption encryption,
      long maxRawBytes,
      LogOnce log) {
    TieredAllocator allocator =
        new TieredAllocator(pools, this::spillOne, localDirs, encryption, log);
    storage = new StorageContext(conf, allocator, shuffleFiles, maxRawBytes);
  }

  /** If the shuffle is removed meanwhile, what the writer publishes is freed at once. */
  public MapOutputWriter newOutput(int shuffleId, long mapId, int partitions) {
    StoredShuffle shuffle = shuffles.computeIfAbsent(shuffleId, StoredShuffle::new);
    if (closed) {
      shuffle.stop(storage.conf().shuffleService());
    }
    return new MapOutputWriter(storage, shuffle, mapId, partitions);
  }

  /** Returns a shuffle to read from, which is empty if unknown, and marks it as recently used. */
  public StoredShuffle read(int shuffleId) {
    StoredShuffle shuffle = shuffles.get(shuffleId);
    if (shuffle == null) {
      return StoredShuffle.empty();
    }
    shuffle.touch();
    return shuffle;
  }

  public Set<Integer> shuffleIds() {
    return Set.copyOf(shuffles.keySet());
  }

  /** Frees a shuffle's output. Leased bytes are freed when their lease ends. */
  public void remove(int shuffleId) {
    StoredShuffle shuffle = shuffles.remove(shuffleId);
    if (shuffle != null) {
      shuffle.remove();
    }
  }

  /** See {@link TieredAllocator#forKernel}. */
  @Nullable StoredBuffer allocateForKernel(long bytes) throws IOException {
    return storage.allocator().forKernel(bytes);
  }

  /** Whether Spark migrates this executor's output when it is decommissioned. */
  public boolean migrates() {
    return storage.conf().migration();
  }

  /** Spills from the least recently used shuffle that has anything to spill. */
  private boolean spillOne(MemoryKind kind, int olderThanShuffle) throws IOException {
    record Candidate(StoredShuffle shuffle, long lastUseNanos) {}
    List<Candidate> coldestFirst =
        shuffles.values().stream()
            .filter(shuffle -> shuffle.id < olderThanShuffle && shuffle.spillablesIn(kind) > 0)
            .map(shuffle -> new Candidate(shuffle, shuffle.lastUseNanos()))
            .sorted(Comparator.comparingLong(Candidate::lastUseNanos))
            .toList();
    for (Candidate candidate : coldestFirst) {
      if (candidate.shuffle.spillOne(kind, storage)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void close() {
    closed = true;
    shuffles.values().forEach(shuffle -> shuffle.stop(storage.conf().shuffleService()));
    shuffles.clear();
  }
}
