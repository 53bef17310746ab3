package dev.faro.transport.ucx;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import java.util.List;
import java.util.regex.Pattern;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpParams;

/** Asks UCX which transports and devices it finds. It makes no worker, so nothing listens. */
public final class TransportList {
  /** As in {@code resource 1 : md 1 dev 1 flags -- tcp/lo}. */
  private static final Pattern RESOURCE = Pattern.compile("(?m)^#\\s+resource .* (\\S+/\\S+)$");

  private TransportList() {}

  /**
   * Returns the transports that the user's {@code UCX_} variables allow, such as {@code tcp/lo}.
   */
  public static List<String> of(UcxLibrary library) throws UcxUnavailableException {
    UcpParams parameters = new UcpParams().requestAmFeature().requestRmaFeature();
    parameters.setConfig("RCACHE_ENABLE", "n");
    parameters.setConfig("MEMTYPE_CACHE", "n");
    try (UcpContext context = new UcpContext(parameters)) {
      String text =
          printed(library.ucp().getFunction("ucp_context_print_info"), context.getNativeId());
      return RESOURCE.matcher(text).results().map(line -> line.group(1)).toList();
    } catch (UcxException e) {
      throw new UcxUnavailableException(
          "UCX finds no transport (" + e.getMessage() + ")",
          "correct or unset the UCX_ variables",
          e);
    }
  }

  /** Captures the output of a UCX function that can print only to a {@code FILE}. */
  private static String printed(Function print, long context) {
    NativeLibrary c = NativeLibrary.getProcess();
    PointerByReference text = new PointerByReference();
    LongByReference length = new LongByReference();
    Pointer stream = c.getFunction("open_memstream").invokePointer(new Object[] {text, length});
    if (stream == null) {
      throw new OutOfMemoryError("open_memstream failed");
    }
    print.invokeVoid(new Object[] {context, stream});
    c.getFunction("fclose").invokeInt(new Object[] {stream});
    try {
      // Reading both keeps them allocated until fclose has written to them.
      return length.getValue() == 0 ? "" : text.getValue().getString(0);
    } finally {
      c.getFunction("free").invokeVoid(new Object[] {text.getValue()});
    }
  }
}
