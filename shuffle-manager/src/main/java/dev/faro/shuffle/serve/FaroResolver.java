package dev.faro.shuffle.serve;

import dev.faro.shuffle.protocol.SparkRequest;
import dev.faro.shuffle.spark.ResolverCopy;
import dev.faro.shuffle.store.StoredShuffle;
import java.util.function.IntFunction;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockId;
import scala.Option;

/** Serves the store over Spark's transport, and the sort shuffle's files as ever. */
public final class FaroResolver extends IndexShuffleBlockResolver {
  private IntFunction<StoredShuffle> shuffles;

  /** Java demands one; see {@link ResolverCopy}. */
  @SuppressWarnings("NullAway")
  private FaroResolver() {
    super(null, null, null);
  }

  public static FaroResolver around(
      IndexShuffleBlockResolver stock, IntFunction<StoredShuffle> shuffles) {
    FaroResolver resolver = ResolverCopy.of(stock, FaroResolver.class);
    resolver.shuffles = shuffles;
    return resolver;
  }

  @Override
  public ManagedBuffer getBlockData(BlockId id, Option<String[]> directories) {
    SparkRequest request = SparkRequest.from(id);
    return request == null
        ? super.getBlockData(id, directories)
        : new SliceBuffer(shuffles.apply(request.shuffleId()), request);
  }
}
