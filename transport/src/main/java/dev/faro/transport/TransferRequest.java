package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * What to ask a peer's {@link RequestHandler} for, and where to put what it offers. The offered
 * bytes count as one sequence, and so does each list of targets. A byte goes to its own offset in
 * the device targets if its route leads there, and else in the host targets. Either list may be
 * empty.
 *
 * @param confirmed whether the owner must confirm, after the gets, that its lease had not run out;
 *     without that, only a checksum can tell that the bytes were not reused meanwhile
 */
@SuppressWarnings("ArrayRecordComponent") // Passed on once, and never compared.
public record TransferRequest(
    byte[] request, List<Target> host, List<Target> device, boolean confirmed, Duration timeout) {
  Set<MemoryKind> landings() {
    Set<MemoryKind> kinds = EnumSet.of(MemoryKind.HOST, MemoryKind.DEVICE);
    kinds.removeIf(kind -> (kind == MemoryKind.HOST ? host : device).isEmpty());
    return kinds;
  }
}
