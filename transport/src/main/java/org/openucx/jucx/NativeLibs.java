package org.openucx.jucx;

import dev.faro.transport.library.Jucx;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import java.util.List;

/**
 * Stands in for jucx's loader of the same name, which the jar leaves out.
 *
 * <p>In jucx 1.18.1 that class loads any UCX on {@code java.library.path}, even when another is
 * already in the process, and unpacks its JNI library only to {@code java.io.tmpdir}, which may be
 * mounted noexec. It has no switch for either.
 */
public final class NativeLibs implements Jucx.FarosLoader {
  private NativeLibs() {}

  /** Called as jucx's classes initialize. Loads UCX, in case other code uses jucx before Faro. */
  public static void load() {
    try {
      UcxLibrary.load(LibraryChoice.AUTO, List.of(), true);
    } catch (UcxUnavailableException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
