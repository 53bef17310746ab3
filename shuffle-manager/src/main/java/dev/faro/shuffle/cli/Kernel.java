package dev.faro.shuffle.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads the kernel's ptrace level, and the NVIDIA driver's state, from {@code /proc} and {@code
 * /dev}.
 */
record Kernel(Path root) {
  /** Returns Yama's ptrace level. Above 1 it forbids cma; UCX itself works around level 1. */
  int ptraceScope() {
    return find("proc/sys/kernel/yama/ptrace_scope", "(\\d)").map(Integer::parseInt).orElse(0);
  }

  Optional<String> nvidiaDriver() {
    return find("proc/driver/nvidia/version", "NVRM.*? (\\d+\\.[\\d.]+) ");
  }

  /** A container that was given no GPU may still see the host's driver in {@code /proc}. */
  boolean hasNvidiaDevice() {
    return Stream.of("dev/nvidiactl", "dev/dxg").map(root::resolve).anyMatch(Files::exists);
  }

  private Optional<String> find(String file, String pattern) {
    try {
      return Pattern.compile(pattern)
          .matcher(Files.readString(root.resolve(file), ISO_8859_1))
          .results()
          .map(match -> match.group(1))
          .findFirst();
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
