package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * A request for a peer's {@link RequestHandler}, and the memory that receives the result. The
 * served ranges count as one sequence of bytes, and so does each list of targets. Each byte goes to
 * its own offset in the device targets if its route ends on the GPU, and otherwise in the host
 * targets. Either list may be empty.
 *
 * @param confirmed whether the server must confirm, after the gets, that the lease had not expired;
 *     without that, only a checksum can show that the memory was not reused meanwhile
 * @param timeout how long the peer may stay silent
 */
@SuppressWarnings("ArrayRecordComponent") // Requests are never compared.
public record TransferRequest(
    byte[] request, List<Target> host, List<Target> device, boolean confirmed, Duration timeout) {
  Set<MemoryKind> destinations() {
    Set<MemoryKind> kinds = EnumSet.of(MemoryKind.HOST, MemoryKind.DEVICE);
    kinds.removeIf(kind -> (kind == MemoryKind.HOST ? host : device).isEmpty());
    return kinds;
  }
}
