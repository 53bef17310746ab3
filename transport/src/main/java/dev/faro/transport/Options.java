package dev.faro.transport;

import dev.faro.memory.CudaDriver;
import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How to start a {@link Transport}.
 *
 * @param application peers of any other are refused
 * @param address names the one interface on which to use TCP; with null, no network is used
 * @param ports the range that TCP may listen in, such as 40000-40100; with null, any
 * @param gpu the GPU whose memory is to be registered, if any
 * @param managed whether some of that will be managed memory
 * @param nicBytes how much of the RDMA card's own memory to keep for tiny replies
 * @param leaseTime how long an offer holds its memory for an asker that stays silent
 */
public record Options(
    String application,
    @Nullable InetAddress address,
    @Nullable String ports,
    @Nullable CudaDriver gpu,
    boolean managed,
    long nicBytes,
    Duration leaseTime) {}
