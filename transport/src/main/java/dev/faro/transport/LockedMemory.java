package dev.faro.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * How much memory this process may lock. An RDMA card locks all that is registered with it.
 *
 * @param limitBytes the soft {@code ulimit -l}, or empty if it is unlimited or unknown
 * @param hasIpcLock whether the process has the IPC_LOCK capability, which lifts the limit
 */
public record LockedMemory(Optional<Long> limitBytes, boolean hasIpcLock) {
  public static final String CURE =
      "give executors ulimit -l unlimited: LimitMEMLOCK=infinity under systemd, or the IPC_LOCK"
          + " capability in a container";

  private static final int CAP_IPC_LOCK = 14;
  private static final String ALL_USERS = "4294967295";

  /** {@code root} is the directory that holds {@code proc}. */
  public static LockedMemory read(Path root) {
    Path self = root.resolve("proc/self");
    // A capability in a user namespace, as in a rootless container, does not lift the limit.
    String mappedUsers = find(self.resolve("uid_map"), "\\d+ +\\d+ +(\\d+)").orElse(ALL_USERS);
    long capabilities =
        Long.parseUnsignedLong(
            find(self.resolve("status"), "CapEff:\\s*(\\p{XDigit}{1,16})").orElse("0"), 16);
    return new LockedMemory(
        find(self.resolve("limits"), "Max locked memory +(\\d{1,18})\\b").map(Long::parseLong),
        mappedUsers.equals(ALL_USERS) && (capabilities >> CAP_IPC_LOCK & 1) == 1);
  }

  /** Returns the limit that is in force, if any. */
  public Optional<Long> enforcedBytes() {
    return limitBytes.filter(limit -> !hasIpcLock);
  }

  private static Optional<String> find(Path file, String pattern) {
    try {
      return Pattern.compile(pattern)
          .matcher(Files.readString(file, ISO_8859_1))
          .results()
          .map(match -> match.group(1))
          .findFirst();
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
