package dev.faro.shuffle.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads this process's limits, and the NVIDIA driver's state, from {@code /proc} and {@code /dev}.
 */
record Kernel(Path root) {
  private static final int CAP_IPC_LOCK = 14;
  private static final String ALL_USERS = "4294967295";

  /** Returns the soft limit in bytes, or "unlimited". */
  Optional<String> lockedMemoryLimit() {
    return find("proc/self/limits", "Max locked memory +(unlimited|\\d{1,18})\\b");
  }

  /** IPC_LOCK lifts the locked-memory limit, except in a user namespace (a rootless container). */
  boolean hasIpcLock() {
    String mappedUsers = find("proc/self/uid_map", "\\d+ +\\d+ +(\\d+)").orElse(ALL_USERS);
    return mappedUsers.equals(ALL_USERS)
        && find("proc/self/status", "CapEff:\\s*(\\p{XDigit}{1,16})")
            .map(mask -> (Long.parseUnsignedLong(mask, 16) >> CAP_IPC_LOCK & 1) == 1)
            .orElse(false);
  }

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
