package dev.faro.shuffle.metrics;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;

/**
 * What a task takes to the driver in an accumulator. Unlike a periodic report, it arrives before
 * the task's stage ends, so the summary of even the shortest application is whole.
 *
 * @param executor the executor's state, without counters and rates, and with warnings only if they
 *     have changed
 * @param counts what the executor has counted since its last task, by shuffle id
 */
record TaskReport(Report executor, Map<Integer, Map<String, Long>> counts) {
  byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      out.writeInt(counts.size());
      for (Map.Entry<Integer, Map<String, Long>> shuffle : counts.entrySet()) {
        out.writeInt(shuffle.getKey());
        Report.writeCounters(out, shuffle.getValue());
      }
      out.write(executor.toBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Throws {@link IllegalArgumentException} for anything but a whole report of this version. */
  static TaskReport fromBytes(byte[] bytes) {
    try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes))) {
      Map<Integer, Map<String, Long>> counts = new HashMap<>();
      for (int left = in.readInt(); left > 0; left--) {
        counts.put(in.readInt(), Report.readCounters(in));
      }
      return new TaskReport(Report.fromBytes(in.readAllBytes()), counts);
    } catch (IOException e) {
      throw new IllegalArgumentException("the report is cut short", e);
    }
  }
}
