package dev.faro.shuffle.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.ChunkTable.Chunk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import net.jpountz.lz4.LZ4BlockOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

class LinkCompressionTest {
  private static final int GUARD_BYTES = 4096;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Sent(byte[] bytes, ChunkTable table, Codec codec) {}

  @Property(seed = "41", tries = 80, shrinking = ShrinkingMode.OFF)
  void anyResponseComesBack(@ForAll long seed, @ForAll boolean framed, @ForAll boolean zstd)
      throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] bytes = mixedFrames(random);
    if (random.nextInt(4) == 0) {
      // Stored bytes that are corrupt must arrive as they are, for the reducer to find.
      bytes[random.nextInt(Math.min(bytes.length, 64))] ^= (byte) (1 << random.nextInt(8));
    }

    Sent sent = compress(bytes, framed, zstd ? Codec.ZSTD : Codec.LZ4);

    assertThat(sent.bytes.length).isLessThanOrEqualTo(bytes.length);
    assertThat(Arrays.mismatch(decompress(sent, bytes.length), bytes)).isEqualTo(-1);
  }

  @Property(seed = "42", tries = 600, shrinking = ShrinkingMode.OFF)
  void damagedBytesAreRefusedOrStayInTheBuffer(@ForAll long seed, @ForAll boolean zstd)
      throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    for (int map = 0; map < 5; map++) {
      frames.writeBytes(frame(map, TestRows.of(2, 1, 300, random), Codec.RAW));
    }
    Sent sent = compress(frames.toByteArray(), true, zstd ? Codec.ZSTD : Codec.LZ4);
    sent.bytes[random.nextInt(sent.bytes.length)] = (byte) random.nextInt();
    try {
      assertThat(decompress(sent, frames.size())).hasSize(frames.size());
    } catch (IOException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }

  @Test
  void refusesWhatWouldNotFit() throws IOException {
    Sent sent = compress(new byte[10_000], false, Codec.LZ4);
    assertThatThrownBy(() -> decompress(sent, 9_999)).hasMessageContaining("a buffer of 9999");

    for (List<Chunk> chunks :
        List.of(
            List.of(new Chunk(Frame.MAX_BYTES + 1, 10, 0)),
            List.of(new Chunk(100, 101, 0)),
            List.of(new Chunk(100, 10, 4)),
            List.of(new Chunk(4 << 20, 4 << 20, 0), new Chunk(1, 1, 0)))) {
      byte[] response = FetchResponse.of(Cursor.END, 1).with(new ChunkTable(chunks, 0)).encode();
      assertThatThrownBy(() -> FetchResponse.decode(response))
          .isInstanceOf(ProtocolException.class);
    }
  }

  @Test
  void smallBlocksOfRowsTakeFarLessThanInSparksStreams() throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    ByteArrayOutputStream sparks = new ByteArrayOutputStream();
    for (int map = 0; map < 1000; map++) {
      byte[] block = TestRows.of(6, 2, 500, random);
      frames.writeBytes(frame(map, block, Codec.RAW));
      try (LZ4BlockOutputStream stream = new LZ4BlockOutputStream(sparks, 32 << 10)) {
        stream.write(block);
      }
    }

    assertThat(compress(frames.toByteArray(), true, Codec.ZSTD).bytes.length)
        .isLessThan(sparks.size() * 45 / 100);
  }

  /** Frames of rows, zeros or noise, small or large, some of them stored compressed. */
  private static byte[] mixedFrames(SplittableRandom random) throws IOException {
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    for (int map = random.nextInt(30); map >= 0; map--) {
      int length = 1 + random.nextInt(random.nextInt(4) == 0 ? Frame.MAX_PAYLOAD_BYTES : 3000);
      byte[] payload = new byte[length];
      switch (random.nextInt(4)) {
        case 0 -> random.nextBytes(payload);
        case 1 -> {}
        default -> payload = Arrays.copyOf(TestRows.of(3, 1, length, random), length);
      }
      frames.writeBytes(frame(map, payload, random.nextInt(5) == 0 ? Codec.SNAPPY : Codec.RAW));
    }
    return frames.toByteArray();
  }

  private static byte[] frame(long mapId, byte[] payload, Codec stored) throws IOException {
    try (Scratch scratch = new Scratch(Frame.HEADER_BYTES + payload.length);
        Compressor compressor = new Compressor(stored, 1)) {
      long frame = scratch.address();
      Frame.identify(frame, 1, mapId, 3, 0);
      RawMemory.copy(payload, 0, Frame.payload(frame), payload.length);
      return read(
          frame,
          stored == Codec.RAW
              ? Frame.finish(frame, stored, payload.length, payload.length)
              : compressor.finish(frame, payload.length));
    }
  }

  /** The table goes through its wire format. */
  private static Sent compress(byte[] bytes, boolean framed, Codec codec) throws IOException {
    try (Scratch buffer = new Scratch(bytes.length)) {
      RawMemory.copy(bytes, 0, buffer.address(), bytes.length);
      ChunkTable table = LinkCompression.compress(buffer.address(), bytes.length, framed, codec);
      byte[] response = FetchResponse.of(Cursor.END, bytes.length).with(table).encode();
      return new Sent(
          read(buffer.address(), table.sentBytes()),
          FetchResponse.decode(response).chunks(),
          codec);
    }
  }

  private static byte[] decompress(Sent sent, int capacity) throws IOException {
    try (Scratch buffer = new Scratch(capacity + GUARD_BYTES)) {
      long guard = buffer.address() + capacity;
      RawMemory.copy(new byte[GUARD_BYTES], 0, guard, GUARD_BYTES);
      RawMemory.copy(sent.bytes, 0, buffer.address(), sent.bytes.length);
      try {
        return read(
            buffer.address(),
            LinkCompression.decompress(
                buffer.address(), sent.bytes.length, capacity, sent.codec, sent.table));
      } finally {
        assertThat(read(guard, GUARD_BYTES)).as("after the buffer").containsOnly(0);
      }
    }
  }

  private static byte[] read(long address, int length) {
    byte[] bytes = new byte[length];
    RawMemory.copy(address, bytes, 0, length);
    return bytes;
  }
}
