package dev.faro.shuffle.metrics;

import dev.faro.shuffle.metrics.FaroEvent.Fill;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One executor's state. It travels as bytes, because under {@code --jars} Spark's RPC cannot load
 * Faro's classes: a version byte, then the components in order, each list after its length.
 *
 * @param counters by key, without those that are 0
 * @param pools by name: host, device, managed, disk, receive or staging
 */
record Report(
    Origin origin,
    Map<String, Long> counters,
    Map<String, Fill> pools,
    Rate writes,
    Rate reads,
    List<String> warnings) {
  private static final int VERSION = 1;
  private static final int MAX_TEXT_CHARS = 1000;

  /** {@code ucx} describes the UCX library, as in the startup log line. */
  record Origin(String executor, String host, String ucx) {}

  /** Bytes per second in the latest sample, and in the fastest. */
  record Rate(long now, long peak) {}

  long get(Counter counter) {
    return counter.in(counters);
  }

  FaroEvent.Executor asExecutor() {
    return new FaroEvent.Executor(origin.executor, origin.host, origin.ucx, pools, counters);
  }

  byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeByte(VERSION);
      writeTexts(out, List.of(origin.executor, origin.host, origin.ucx));
      writeCounters(out, counters);
      out.writeByte(pools.size());
      for (Map.Entry<String, Fill> pool : pools.entrySet()) {
        out.writeUTF(pool.getKey());
        out.writeLong(pool.getValue().usedBytes());
        out.writeLong(pool.getValue().capBytes());
        out.writeLong(pool.getValue().shortfallBytes());
      }
      for (Rate rate : List.of(writes, reads)) {
        out.writeLong(rate.now);
        out.writeLong(rate.peak);
      }
      out.writeByte(warnings.size());
      writeTexts(out, warnings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static void writeCounters(DataOutputStream out, Map<String, Long> counters) throws IOException {
    out.writeByte(counters.size());
    for (Map.Entry<String, Long> counter : counters.entrySet()) {
      out.writeUTF(counter.getKey());
      out.writeLong(counter.getValue());
    }
  }

  static Map<String, Long> readCounters(DataInputStream in) throws IOException {
    Map<String, Long> counters = new HashMap<>();
    for (int left = in.readUnsignedByte(); left > 0; left--) {
      counters.put(in.readUTF(), in.readLong());
    }
    return counters;
  }

  private static void writeTexts(DataOutputStream out, List<String> texts) throws IOException {
    for (String text : texts) {
      out.writeUTF(text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)));
    }
  }

  /** Throws {@link IllegalArgumentException} for anything but a whole report of this version. */
  static Report fromBytes(byte[] bytes) {
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes))) {
      if (in.readUnsignedByte() != VERSION) {
        throw new IllegalArgumentException("the report is from another version of Faro");
      }
      Origin origin = new Origin(in.readUTF(), in.readUTF(), in.readUTF());
      Map<String, Long> counters = readCounters(in);
      Map<String, Fill> pools = new LinkedHashMap<>();
      for (int left = in.readUnsignedByte(); left > 0; left--) {
        pools.put(in.readUTF(), new Fill(in.readLong(), in.readLong(), in.readLong()));
      }
      Rate writes = new Rate(in.readLong(), in.readLong());
      Rate reads = new Rate(in.readLong(), in.readLong());
      List<String> warnings = new ArrayList<>();
      for (int left = in.readUnsignedByte(); left > 0; left--) {
        warnings.add(in.readUTF());
      }
      return new Report(origin, counters, pools, writes, reads, warnings);
    } catch (IOException e) {
      throw new IllegalArgumentException("the report is cut short", e);
    }
  }
}
