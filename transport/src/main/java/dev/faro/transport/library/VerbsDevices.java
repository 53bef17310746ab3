package dev.faro.transport.library;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.PointerByReference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Asks UCX which RDMA devices it can reach. One is listed only if the ib module loaded, a verbs
 * provider claimed the device, and this process may open it.
 */
final class VerbsDevices {
  // uct_component_attr_t and uct_component_attr_field, from uct.h.
  private static final int ATTR_BYTES = 48;
  private static final int ATTR_NAME = 8;
  private static final int ATTR_RESOURCE_COUNT = 24;
  private static final int ATTR_RESOURCES = 32;
  private static final long FIELD_NAME = 1;
  private static final long FIELD_RESOURCE_COUNT = 2;
  private static final long FIELD_RESOURCES = 4;

  /** A resource is one zero-padded name. This leaves room for a UCX that has widened it. */
  private static final int MAX_RESOURCE_BYTES = 256;

  private VerbsDevices() {}

  /** Loads UCX's modules as a side effect. libuct's functions resolve through libucp's handle. */
  static Set<String> seenBy(NativeLibrary ucp) {
    var list = new PointerByReference();
    var count = new IntByReference();
    if (!succeeds(ucp.getFunction("uct_query_components"), list, count)) {
      return Set.of();
    }
    Function query = ucp.getFunction("uct_component_query");
    try (var attr = new NativeStruct(ATTR_BYTES)) {
      for (Pointer component : list.getValue().getPointerArray(0, count.getValue())) {
        attr.clear(ATTR_BYTES);
        attr.setLong(0, FIELD_NAME);
        if (succeeds(query, component, attr) && attr.getString(ATTR_NAME).equals("ib")) {
          return resourcesOf(component, query, attr);
        }
      }
      return Set.of();
    } finally {
      ucp.getFunction("uct_release_component_list").invokeVoid(new Object[] {list.getValue()});
    }
  }

  private static Set<String> resourcesOf(Pointer component, Function query, Pointer attr) {
    attr.setLong(0, FIELD_RESOURCE_COUNT);
    if (!succeeds(query, component, attr) || attr.getInt(ATTR_RESOURCE_COUNT) == 0) {
      return Set.of();
    }
    int bytes = attr.getInt(ATTR_RESOURCE_COUNT) * MAX_RESOURCE_BYTES;
    try (var names = new NativeStruct(bytes)) {
      attr.setLong(0, FIELD_RESOURCES);
      attr.setPointer(ATTR_RESOURCES, names);
      if (!succeeds(query, component, attr)) {
        return Set.of();
      }
      String padded = new String(names.getByteArray(0, bytes), StandardCharsets.UTF_8);
      return Arrays.stream(padded.split("\0+")).collect(Collectors.toSet());
    }
  }

  /** ucs_status_t is one byte; the rest of the return register is undefined. */
  private static boolean succeeds(Function function, Object... arguments) {
    return (byte) function.invokeInt(arguments) == 0;
  }
}
