package dev.faro.memory;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * A directory for native libraries that no other user can enter and no other JVM shares. It lasts
 * until the JVM exits, because UCX opens its modules only when they are first needed.
 */
public final class PrivateDirectory {
  private static final FileAttribute<?> OWNER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  private final Path path;

  /** The directory and its contents, newest first, so that they can be deleted in this order. */
  private final Deque<Path> created = new ArrayDeque<>();

  private PrivateDirectory(Path path) {
    this.path = path;
    created.push(path);
  }

  /**
   * Copies class-path resources into a new directory, and returns that. It is made under the first
   * root that has room for all of them and allows execution, or else under {@code java.io.tmpdir}.
   *
   * @param library names the directory, and the files in messages
   * @param resources the absolute name of each resource, by its relative path in the directory
   * @throws IOException with what was wrong with each root, and the remedy
   */
  public static Path unpack(String library, Map<String, String> resources, List<Path> roots)
      throws IOException {
    for (String resource : resources.values()) {
      if (PrivateDirectory.class.getResource(resource) == null) {
        throw new DiagnosedException(
            new Problem(resource + " is not in the jar", "build the jar again"), null);
      }
    }
    Set<Path> candidates = new LinkedHashSet<>(roots);
    candidates.add(Path.of(System.getProperty("java.io.tmpdir")));
    List<String> problems = new ArrayList<>();
    for (Path root : candidates) {
      try {
        return createIn(root, "faro-" + library.toLowerCase(Locale.ROOT) + "-").fill(resources);
      } catch (IOException e) {
        // A FileSystemException's message may be only a path, with the reason in its class.
        problems.add(root + " (" + (e instanceof FileSystemException ? e : e.getMessage()) + ")");
      }
    }
    String cause = library + " could not be unpacked to " + String.join(" or ", problems);
    String remedy =
        "give one of Spark's local directories, or java.io.tmpdir, 10 MB of room on a file system"
            + " that allows execution";
    throw new DiagnosedException(new Problem(cause, remedy), null);
  }

  private static PrivateDirectory createIn(Path root, String prefix) throws IOException {
    Path parent = (Files.isDirectory(root) ? root : Files.createDirectories(root)).toRealPath();
    return new PrivateDirectory(Files.createTempDirectory(parent, prefix, OWNER_ONLY));
  }

  /** Copies the resources into the directory, and deletes it if any of them fails. */
  private Path fill(Map<String, String> resources) throws IOException {
    try {
      checkAllowsExecution();
      for (Map.Entry<String, String> resource : resources.entrySet()) {
        copy(resource.getValue(), resource.getKey());
      }
    } catch (IOException e) {
      created.forEach(file -> file.toFile().delete());
      throw e;
    }
    // The JVM deletes in the reverse order of these calls.
    created.descendingIterator().forEachRemaining(file -> file.toFile().deleteOnExit());
    return path;
  }

  private void copy(String resource, String relativePath) throws IOException {
    Path file = path;
    for (Path name : Path.of(relativePath)) {
      Files.createDirectories(file);
      file = file.resolve(name);
      if (!created.contains(file)) {
        created.push(file);
      }
    }
    try (InputStream in = PrivateDirectory.class.getResourceAsStream(resource)) {
      Files.copy(in, file);
    }
  }

  /** access(2) denies execution on a noexec mount, whatever the file's mode. */
  private void checkAllowsExecution() throws IOException {
    Path probe = Files.createFile(path.resolve("probe"), OWNER_ONLY);
    boolean executable = Files.isExecutable(probe);
    Files.delete(probe);
    if (!executable) {
      throw new IOException("it is mounted noexec");
    }
  }
}
