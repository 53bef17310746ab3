package dev.faro.shuffle.serve;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.format.Encryption;
import dev.faro.shuffle.protocol.BodyRequest;
import dev.faro.shuffle.protocol.SparkBodyRequest;
import dev.faro.shuffle.protocol.SparkRequest;
import dev.faro.shuffle.spark.ResolverCopy;
import dev.faro.shuffle.store.BodyLease;
import dev.faro.shuffle.store.Scratch;
import dev.faro.shuffle.store.StoredShuffle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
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
    SparkBodyRequest bodies = SparkBodyRequest.from(id);
    SparkRequest pieces = SparkRequest.from(id);
    if (bodies != null) {
      return protect(new NioManagedBuffer(ByteBuffer.wrap(answer(bodies))));
    }
    return pieces == null
        ? super.getBlockData(id, directories)
        : protect(new SliceBuffer(shuffles.apply(pieces.shuffleId()), pieces));
  }

  /** Under I/O encryption the sort shuffle's blocks travel encrypted, and so do these. */
  private static ManagedBuffer protect(ManagedBuffer plain) {
    Encryption encryption = Encryption.ofApplication();
    if (encryption == null) {
      return plain;
    }
    try {
      return new NioManagedBuffer(encryption.seal(plain.nioByteBuffer()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      plain.release();
    }
  }

  private byte[] answer(SparkBodyRequest request) {
    BodyRequest.Span span = request.span();
    try (BodyLease lease = new BodyLease();
        Scratch scratch = new Scratch((int) span.length() + 1)) {
      if (!shuffles
          .apply(request.shuffleId())
          .lease(span.mapId(), span.position(), span.length(), lease)) {
        return BodyRequest.Outcome.LOST.encode();
      }
      lease.gather(scratch.address());
      byte[] answer = Arrays.copyOf(BodyRequest.Outcome.SENT.encode(), 1 + (int) span.length());
      RawMemory.copy(scratch.address(), answer, 1, answer.length - 1);
      return answer;
    } catch (IOException damaged) {
      return BodyRequest.Outcome.LOST.encode();
    }
  }
}
