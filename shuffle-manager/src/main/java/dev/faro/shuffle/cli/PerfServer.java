package dev.faro.shuffle.cli;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.transport.RequestHandler;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Serves the test pattern, staged if the client's gets cannot reach it. A request is an i64 offset,
 * an i32 size and an i32 count; the reply is one byte, 1 if the bytes were staged.
 */
final class PerfServer implements RequestHandler {
  private static final int REQUEST_BYTES = 16;

  private final PerfContext context;
  private final Extent source;
  private final ExecutorService copiers = Executors.newFixedThreadPool(PerfOptions.LANES);
  private @Nullable Extent staging;

  private PerfServer(PerfContext context, Extent source) {
    this.context = context;
    this.source = source;
  }

  static void run(PerfOptions options) throws IOException, UcxUnavailableException {
    try (PerfContext context = new PerfContext(options, options.from() != MemoryKind.HOST, false)) {
      Extent source = context.region(options.from());
      context.fill(source, 0, source.length(), false);
      context.transport.serve(new PerfServer(context, source));
      byte[] address = context.transport.address().toBytes();
      String token = Base64.getUrlEncoder().withoutPadding().encodeToString(address);
      System.out.println(Perf.TOKEN_PREFIX + token);
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  static byte[] request(long offset, int size, int count) {
    return ByteBuffer.allocate(REQUEST_BYTES).putLong(offset).putInt(size).putInt(count).array();
  }

  @Override
  public void serve(byte[] request, Responder responder) {
    ByteBuffer in = ByteBuffer.wrap(Arrays.copyOf(request, REQUEST_BYTES));
    long offset = in.getLong();
    int size = in.getInt();
    int count = in.getInt();
    if (offset < 0
        || size < 1
        || count < 1
        || count > Perf.MAX_GETS_PER_TRANSFER
        || (long) size * count > source.length() - offset) {
      responder.refuse("it was started with other --sizes or another --from");
    } else if (responder.reaches(source.slab())) {
      responder.respond(new byte[] {0}, ranges(source, offset, size, count), () -> {});
    } else {
      copiers.execute(() -> stage(offset, size, count, responder));
    }
  }

  private void stage(long offset, int size, int count, Responder responder) {
    try {
      context.startCopy(source, staging(), offset, (long) size * count);
      context.awaitCopies();
      responder.respond(new byte[] {1}, ranges(staging(), offset, size, count), () -> {});
    } catch (MemoryException e) {
      responder.refuse(e.toString());
    }
  }

  private synchronized Extent staging() throws MemoryException {
    if (staging == null) {
      staging = context.region(MemoryKind.HOST);
    }
    return staging;
  }

  private static List<Range> ranges(Extent region, long offset, int size, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> new Range(region, offset + (long) i * size, size))
        .toList();
  }
}
