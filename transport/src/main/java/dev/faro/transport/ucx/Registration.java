package dev.faro.transport.ucx;

/**
 * Memory that is registered with UCX. It is valid until its worker closes.
 *
 * @param id unique within a worker, so that a peer can unpack each key once
 */
@SuppressWarnings("ArrayRecordComponent") // Equal only to itself, since ids are unique.
public record Registration(int id, long handle, long address, byte[] remoteKey) {}
