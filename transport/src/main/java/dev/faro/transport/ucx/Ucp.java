package dev.faro.transport.ucx;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Problem;
import dev.faro.memory.Slab;
import dev.faro.transport.library.NativeStruct;

/**
 * Calls libucp directly where jucx falls short: its {@code memoryMap} uses an unset handle after a
 * failure, which can crash the JVM, and it cannot say which transport a request took. The offsets
 * are those of {@code ucp.h} on 64-bit Linux, whose structs only ever grow at the end.
 */
final class Ucp {
  private static final long MAP_ADDRESS_LENGTH_AND_TYPE = 0b10011;
  private static final long MAP_LENGTH_FLAGS_AND_TYPE = 0b10110;
  private static final int MAP_ALLOCATE = 0b10;
  private static final long MEMORY_ADDRESS = 0b1;
  private static final long REQUEST_INFO_STRING_AND_SIZE = 0b11;
  private static final long ENDPOINT_TRANSPORTS = 0b1000;
  private static final int ENDPOINT_TRANSPORTS_OFFSET = 8 + 32 + 128 + 128;
  private static final int TRANSPORT_ENTRY_BYTES = 16;
  private static final int MAX_LANES = 64;
  private static final int TEXT_BYTES = 1024;

  private final NativeLibrary library;

  Ucp(NativeLibrary library) {
    this.library = library;
  }

  /** Returns the {@code ucs_memory_type_t}. jucx's own constants do not match newer UCX. */
  static int memoryType(MemoryKind kind) {
    return switch (kind) {
      case HOST -> 0;
      case DEVICE -> 1;
      case MANAGED -> 2;
    };
  }

  Registration map(long context, Slab slab, int memoryType, int id) throws MemoryException {
    LongByReference handle = new LongByReference();
    try (NativeStruct parameters = new NativeStruct(48)) {
      parameters.setLong(0, MAP_ADDRESS_LENGTH_AND_TYPE);
      parameters.setLong(8, slab.address());
      parameters.setLong(16, slab.length());
      parameters.setInt(32, memoryType);
      check(slab.length(), memoryType, status("ucp_mem_map", context, parameters, handle));
    }
    return pack(context, handle.getValue(), slab.address(), slab.length(), memoryType, id);
  }

  /** Has UCX allocate and register memory. Unmapping frees it. */
  Registration allocate(long context, long bytes, int memoryType, int id) throws MemoryException {
    LongByReference handle = new LongByReference();
    try (NativeStruct parameters = new NativeStruct(48);
        NativeStruct attributes = new NativeStruct(32)) {
      parameters.setLong(0, MAP_LENGTH_FLAGS_AND_TYPE);
      parameters.setLong(16, bytes);
      parameters.setInt(24, MAP_ALLOCATE);
      parameters.setInt(32, memoryType);
      check(bytes, memoryType, status("ucp_mem_map", context, parameters, handle));
      attributes.setLong(0, MEMORY_ADDRESS);
      status("ucp_mem_query", handle.getValue(), attributes);
      return pack(context, handle.getValue(), attributes.getLong(8), bytes, memoryType, id);
    }
  }

  private Registration pack(
      long context, long handle, long address, long bytes, int memoryType, int id)
      throws MemoryException {
    PointerByReference key = new PointerByReference();
    LongByReference keyBytes = new LongByReference();
    byte packed = status("ucp_rkey_pack", context, handle, key, keyBytes);
    if (packed != 0) {
      status("ucp_mem_unmap", context, handle);
      check(bytes, memoryType, packed);
    }
    byte[] remoteKey = key.getValue().getByteArray(0, Math.toIntExact(keyBytes.getValue()));
    library.getFunction("ucp_rkey_buffer_release").invokeVoid(new Object[] {key.getValue()});
    return new Registration(id, handle, address, remoteKey);
  }

  void unmap(long context, Registration registration) {
    status("ucp_mem_unmap", context, registration.handle());
  }

  /** Returns the transport of a request in flight, which UCX reports from 1.16 on. */
  ProbeResult describe(long request) {
    try (NativeStruct attributes = new NativeStruct(32);
        NativeStruct text = new NativeStruct(TEXT_BYTES)) {
      attributes.setLong(0, REQUEST_INFO_STRING_AND_SIZE);
      attributes.setPointer(8, text);
      attributes.setLong(16, TEXT_BYTES - 1);
      return status("ucp_request_query", request, attributes) == 0
          ? ProbeResult.inDescription(text.getString(0))
          : ProbeResult.NOTHING;
    } catch (UnsatisfiedLinkError olderUcx) {
      return ProbeResult.NOTHING;
    }
  }

  /** Returns the transport of the first lane, which carries messages and emulated gets. */
  Link linkOfMessages(long endpoint) {
    try (NativeStruct attributes = new NativeStruct(ENDPOINT_TRANSPORTS_OFFSET + 32);
        NativeStruct entries = new NativeStruct(MAX_LANES * TRANSPORT_ENTRY_BYTES)) {
      attributes.setLong(0, ENDPOINT_TRANSPORTS);
      attributes.setPointer(ENDPOINT_TRANSPORTS_OFFSET, entries);
      attributes.setInt(ENDPOINT_TRANSPORTS_OFFSET + 8, MAX_LANES);
      attributes.setLong(ENDPOINT_TRANSPORTS_OFFSET + 16, TRANSPORT_ENTRY_BYTES);
      Pointer name =
          status("ucp_ep_query", endpoint, attributes) == 0 ? entries.getPointer(0) : null;
      return name == null ? Link.OTHER : Link.ofTransport(name.getString(0));
    } catch (UnsatisfiedLinkError olderUcx) {
      return Link.OTHER;
    }
  }

  /** {@code ucs_status_t} is a packed enum: only the low byte of the result is set. */
  private byte status(String function, Object... arguments) {
    return (byte) library.getFunction(function).invokeInt(arguments);
  }

  private void check(long bytes, int memoryType, byte status) throws MemoryException {
    if (status != 0) {
      String reason =
          library.getFunction("ucs_status_string").invokeString(new Object[] {(int) status}, false);
      String cause = "UCX could not register " + bytes + " bytes (" + reason + ")";
      String remedy =
          memoryType == memoryType(MemoryKind.HOST)
              ? "with an RDMA card, raise the locked-memory limit (ulimit -l)"
              : "with an RDMA card, check that the GPU's BAR1 is large enough (nvidia-smi -q)";
      throw new MemoryException(new Problem(cause, remedy), null);
    }
  }
}
