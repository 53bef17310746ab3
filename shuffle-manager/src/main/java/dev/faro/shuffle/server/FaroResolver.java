package dev.faro.shuffle.server;

import dev.faro.shuffle.compat.ResolverCopy;
import dev.faro.shuffle.compat.Sequences;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.fallback.BlockIdReaders;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleBlockInfo;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.Tuple2;
import scala.collection.immutable.List;
import scala.collection.immutable.Seq;

/**
 * Serves the store over Spark's transport and to Spark's migration, as well as the usual files.
 * Netty's threads and the migration's call it. No constructor runs, so a field's initialiser would
 * be skipped.
 */
public final class FaroResolver extends IndexShuffleBlockResolver {
  private static final Logger LOG = LoggerFactory.getLogger(FaroResolver.class);

  private IndexShuffleBlockResolver stock;
  private Supplier<@Nullable BlockStore> store;

  /** Never called, but Java requires a constructor; see {@link ResolverCopy}. */
  @SuppressWarnings("NullAway")
  private FaroResolver() {
    super(null, null, null);
  }

  /** {@code store} gives null until a task has shuffled here. */
  public static FaroResolver around(
      IndexShuffleBlockResolver stock, Supplier<@Nullable BlockStore> store) {
    FaroResolver resolver = ResolverCopy.of(stock, FaroResolver.class);
    resolver.stock = stock;
    resolver.store = store;
    return resolver;
  }

  private StoredShuffle stored(int shuffleId) {
    BlockStore started = store.get();
    return started == null ? StoredShuffle.empty() : started.read(shuffleId);
  }

  /** This result type overrides the method under Scala 2.13, and its bridge under 2.12. */
  @Override
  public Seq<ShuffleBlockInfo> getStoredShuffles() {
    Set<ShuffleBlockInfo> maps = new HashSet<>(Sequences.storedShuffles(stock));
    BlockStore started = store.get();
    if (started != null && started.migrates()) {
      for (int id : started.shuffleIds()) {
        started.read(id).mapIds().forEach(map -> maps.add(new ShuffleBlockInfo(id, map)));
      }
    }
    return Sequences.toScala(maps);
  }

  /** Writes the map's files first, since the fallback storage accepts only files. */
  @Override
  public List<Tuple2<BlockId, ManagedBuffer>> getMigrationBlocks(ShuffleBlockInfo map) {
    try {
      stored(map.shuffleId()).writeFiles(map.mapId());
    } catch (IOException e) {
      LOG.warn(
          "Faro cannot migrate map {} of shuffle {}, which Spark will run again if it is needed:"
              + " {}",
          map.mapId(),
          map.shuffleId(),
          e.getMessage());
    }
    return super.getMigrationBlocks(map);
  }

  @Override
  public ManagedBuffer getBlockData(BlockId id, Option<String[]> directories) {
    NettyRequest request = NettyRequest.from(id);
    if (request == null) {
      return fromFiles(id, directories);
    }
    StoredShuffle shuffle = stored(request.shuffleId());
    return encrypted(
        request.codec().isCompressed()
            ? new NioManagedBuffer(CompressedResponse.of(shuffle, request))
            : new LeaseBuffer(shuffle, request));
  }

  /**
   * Serves the sort shuffle's blocks, and the ids with which Faro's reader asks for parts of Faro's
   * files. Refuses the plain id of a block that Faro wrote.
   *
   * @param directories another executor's, for a host-local read
   */
  private ManagedBuffer fromFiles(BlockId id, Option<String[]> directories) {
    if (id instanceof ShuffleBlockId block) {
      return fromFiles(id, block.shuffleId(), block.mapId(), directories);
    }
    if (id instanceof ShuffleBlockBatchId batch) {
      return fromFiles(id, batch.shuffleId(), batch.mapId(), directories);
    }
    return super.getBlockData(id, directories);
  }

  private ManagedBuffer fromFiles(
      BlockId id, int shuffleId, long mapId, Option<String[]> directories) {
    if (directories.isEmpty() && stored(shuffleId).holdsWithoutFiles(mapId)) {
      throw refusal(shuffleId);
    }
    ManagedBuffer data;
    try {
      data = super.getBlockData(id, directories);
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      if (directories.isDefined() && e instanceof NoSuchFileException) {
        // Only the other executor knows whether it lost the files or holds the map in memory.
        throw SparkShims.rethrow(
            new IOException(
                "%s has no file. If Faro wrote it, it cannot be fetched by id. %s"
                    .formatted(id, BlockIdReaders.cure()),
                e));
      }
      throw e;
    }
    // In the index of Faro's files, every plain id has a negative length; see DirectoryEntry.
    if (data.size() < 0) {
      throw refusal(shuffleId);
    }
    return data;
  }

  /** Avoids {@link IOException}, after which Spark would try its fallback storage. */
  private static RuntimeException refusal(int shuffleId) {
    return new UnsupportedOperationException("Faro " + BlockIdReaders.refusal(shuffleId));
  }

  /** Under I/O encryption the sort shuffle's blocks travel encrypted, and so do these. */
  private static ManagedBuffer encrypted(ManagedBuffer plain) {
    Encryption encryption = Encryption.ofApplication();
    if (encryption == null) {
      return plain;
    }
    try {
      return new NioManagedBuffer(encryption.encrypt(plain.nioByteBuffer()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      plain.release();
    }
  }
}
