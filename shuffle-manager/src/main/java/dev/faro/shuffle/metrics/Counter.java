package dev.faro.shuffle.metrics;

import dev.faro.memory.MemoryKind;
import dev.faro.transport.ucx.Link;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/** The counters of this JVM. Their keys are public API. Thread-safe. */
@SuppressWarnings("ImmutableEnumChecker") // Counting is what the constants are for.
public enum Counter {
  WRITE_HOST("write.bytes.host"),
  WRITE_DEVICE("write.bytes.device"),
  WRITE_MANAGED("write.bytes.managed"),
  WRITE_DISK("write.bytes.disk"),
  WRITE_FILES("write.bytes.files"),
  EVICTED("evict.bytes"),
  READ_LOCAL("read.bytes.local"),
  READ_SPARK("read.bytes.spark"),
  READ_FILES("read.bytes.files"),
  READ_UCX("read.bytes.ucx"),
  READ_CMA("read.bytes.ucx.cma"),
  READ_SHM("read.bytes.ucx.shm"),
  READ_TCP("read.bytes.ucx.tcp"),
  READ_RDMA("read.bytes.ucx.rdma"),
  READ_CUDA_IPC("read.bytes.ucx.cuda_ipc"),
  READ_OTHER("read.bytes.ucx.other"),
  READ_SAVED("read.bytes.saved"),
  READ_WAIT("read.waitMillis"),
  GETS("read.gets"),
  STAGED("serve.bytes.staged"),
  FROM_NIC("serve.bytes.nic"),
  USED_HOST("pool.host.usedBytes"),
  USED_DEVICE("pool.device.usedBytes"),
  USED_MANAGED("pool.managed.usedBytes"),
  USED_DISK("disk.usedBytes"),
  REGISTRATIONS("pool.registrations"),
  LEASES("leases.open"),
  RAPIDS_EXCHANGES("rapids.exchanges"),
  FALLBACK_RAPIDS("fallback.rapids"),
  FALLBACK_SHUFFLES("fallback.shuffles"),
  FALLBACK_UCX("fallback.ucx"),
  FALLBACK_GPU("fallback.gpu"),
  FALLBACK_PEERS("fallback.peers");

  private final String key;
  private final LongAdder sum = new LongAdder();
  private volatile LongSupplier source = sum::sum;

  Counter(String key) {
    this.key = key;
  }

  public String key() {
    return key;
  }

  public long value() {
    return source.getAsLong();
  }

  public void add(long amount) {
    sum.add(amount);
  }

  /** Counts for this JVM, and for the shuffle's summary in the event log. */
  public void addForShuffle(int shuffleId, long amount) {
    sum.add(amount);
    UnsentCounts.OF_THIS_JVM.add(shuffleId, this, amount);
  }

  /** Returns this counter's value among values by key, which leave out those that are 0. */
  long in(Map<String, Long> values) {
    return values.getOrDefault(key, 0L);
  }

  static Map<String, Long> sum(Map<String, Long> first, Map<String, Long> second) {
    Map<String, Long> sum = new TreeMap<>(first);
    second.forEach((key, value) -> sum.merge(key, value, Long::sum));
    return sum;
  }

  /** Makes the counter report the gauge's value from now on. */
  public void follow(LongSupplier gauge) {
    source = gauge;
  }

  public static Counter writtenTo(MemoryKind kind) {
    return switch (kind) {
      case HOST -> WRITE_HOST;
      case DEVICE -> WRITE_DEVICE;
      case MANAGED -> WRITE_MANAGED;
    };
  }

  public static Counter usedIn(MemoryKind kind) {
    return switch (kind) {
      case HOST -> USED_HOST;
      case DEVICE -> USED_DEVICE;
      case MANAGED -> USED_MANAGED;
    };
  }

  public static Counter readOver(Link link) {
    return switch (link) {
      case CMA -> READ_CMA;
      case SHM -> READ_SHM;
      case TCP -> READ_TCP;
      case RDMA -> READ_RDMA;
      case CUDA_IPC -> READ_CUDA_IPC;
      case OTHER -> READ_OTHER;
    };
  }

  public static Map<String, Long> snapshot() {
    Map<String, Long> values = new TreeMap<>();
    for (Counter counter : values()) {
      values.put(counter.key, counter.value());
    }
    return Collections.unmodifiableMap(values);
  }
}
