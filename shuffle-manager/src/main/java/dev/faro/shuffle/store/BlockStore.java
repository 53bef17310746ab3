package dev.faro.shuffle.store;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.format.Compressor;
import dev.faro.shuffle.format.Piece;
import dev.faro.shuffle.ops.Counter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * This executor's shuffles, and the tiers that hold them. Any thread may call.
 *
 * <ul>
 *   <li>A writer never waits for room. It takes the first pool that has some, then moves runs of
 *       older shuffles to disk, then writes to disk itself.
 *   <li>Only older shuffles give way, so two that are written at once do not push each other out.
 * </ul>
 */
public final class BlockStore implements AutoCloseable {
  /** Small enough that moving one run to disk is brief, and frees little more than was needed. */
  private static final int MAX_MEMORY_RUN_BYTES = 8 << 20;

  /** Smaller gaps would cut a large output into crumbs. */
  private static final int MIN_MEMORY_RUN_BYTES = 512 << 10;

  private final FaroConf conf;
  private final List<Pool> pools;
  private final Supplier<Path> newFile;
  private final Map<Integer, StoredShuffle> shuffles = new ConcurrentHashMap<>();
  private volatile boolean closed;

  /** The pools are in order of preference, and stay the caller's to close. */
  public BlockStore(FaroConf conf, List<Pool> pools, Supplier<Path> newFile) {
    this.conf = conf;
    this.pools = pools;
    this.newFile = newFile;
  }

  /** If the shuffle is removed meanwhile, what the builder publishes is freed at once. */
  public OutputBuilder newOutput(int shuffleId, long mapId, int partitions) {
    StoredShuffle shuffle = shuffles.computeIfAbsent(shuffleId, StoredShuffle::new);
    if (closed) {
      shuffle.remove();
    }
    return new OutputBuilder(this, shuffle, mapId, partitions);
  }

  public StoredShuffle read(int shuffleId) {
    StoredShuffle shuffle = shuffles.get(shuffleId);
    if (shuffle == null) {
      return StoredShuffle.absent();
    }
    shuffle.touch();
    return shuffle;
  }

  /** Bytes that are on lease are freed when the lease ends. */
  public void remove(int shuffleId) {
    StoredShuffle shuffle = shuffles.remove(shuffleId);
    if (shuffle != null) {
      shuffle.remove();
    }
  }

  Compressor newCompressor() {
    return new Compressor(conf.diskCodec(), conf.zstdLevel());
  }

  /** Under the old fetch protocol, a map's id is its partition rather than its attempt. */
  boolean repeatsMapIds() {
    return conf.oldFetchProtocol();
  }

  /** Returns room for at least the next bytes, and for as much of what is expected as is easy. */
  Medium place(int shuffleId, int nextBytes, long expectedBytes) throws IOException {
    long wanted = Math.max(nextBytes, Math.min(expectedBytes, MAX_MEMORY_RUN_BYTES));
    long minimum = Math.min(wanted, MIN_MEMORY_RUN_BYTES);
    boolean couldFit = pools.stream().anyMatch(pool -> pool.capBytes() >= minimum);
    do {
      for (Pool pool : pools) {
        Extent extent = pool.tryAllocate(minimum, wanted);
        if (extent != null) {
          return new InMemory(extent);
        }
      }
    } while (couldFit && evictOneOlderThan(shuffleId));
    return new OnDisk(newFile.get());
  }

  private boolean evictOneOlderThan(int shuffleId) throws IOException {
    record Candidate(StoredShuffle shuffle, long lastUseNanos) {}
    List<Candidate> coldestFirst =
        shuffles.values().stream()
            .filter(shuffle -> shuffle.id < shuffleId && shuffle.hasResidents())
            .map(shuffle -> new Candidate(shuffle, shuffle.lastUseNanos()))
            .sorted(Comparator.comparingLong(Candidate::lastUseNanos))
            .toList();
    for (Candidate candidate : coldestFirst) {
      if (evict(candidate.shuffle, candidate.shuffle.claimVictim())) {
        return true;
      }
    }
    return false;
  }

  private boolean evict(StoredShuffle shuffle, StoredShuffle.@Nullable Victim victim)
      throws IOException {
    if (victim == null) {
      return false;
    }
    try {
      victim.place().output().replace(victim.place().index(), copyToDisk(victim.run()));
      Counter.EVICTED.add(victim.run().length());
      return true;
    } catch (IOException | RuntimeException e) {
      shuffle.spare(victim);
      throw e;
    } finally {
      victim.run().release();
    }
  }

  private Run copyToDisk(Run run) throws IOException {
    int batchBytes = 4 * Piece.MAX_BYTES;
    try (Compressor compressor = newCompressor();
        RunBuilder copy = new RunBuilder(new OnDisk(newFile.get()), compressor);
        Scratch batch = new Scratch(batchBytes)) {
      for (int span = 0; span < run.spans(); ) {
        int start = run.offset(span);
        int bytes = Math.min(batchBytes, run.length() - start);
        run.medium.read(List.of(new Medium.Read(start, bytes, batch.address())));
        for (; span < run.spans() && run.offset(span + 1) <= start + bytes; span++) {
          long address = batch.address() + run.offset(span) - start;
          copy.addSpan(run.partition(span), address, run.length(span), false);
        }
      }
      return copy.finish();
    }
  }

  @Override
  public void close() {
    closed = true;
    shuffles.keySet().forEach(this::remove);
  }
}
