package dev.faro.transport;

import dev.faro.memory.CudaDriver;
import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link Transport}.
 *
 * @param application the application's id; peers of other applications are refused
 * @param address selects the one interface on which to use TCP; with null, no network is used
 * @param ports the range that TCP may listen in, such as 40000-40100; with null, any
 * @param gpu the GPU whose memory is to be registered, if any
 * @param managed whether managed memory will be registered too
 * @param nicBytes how much of the RDMA card's own memory to reserve for tiny replies
 * @param rdma which RDMA cards to use
 * @param leaseTime how long served memory stays pinned for a client that is silent
 */
public record Options(
    String application,
    @Nullable InetAddress address,
    @Nullable String ports,
    @Nullable CudaDriver gpu,
    boolean managed,
    long nicBytes,
    RdmaOptions rdma,
    Duration leaseTime) {}
