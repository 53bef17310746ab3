package dev.faro.transport.library;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A directory for native code that no other user can enter and no other JVM shares. It lasts until
 * exit, because UCX opens its modules only when they are first needed.
 */
record PrivateDirectory(Path path) {
  private static final FileAttribute<?> OWNER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  /** Makes one under the first of the roots from which code can be run. */
  static PrivateDirectory under(List<Path> roots) throws UcxUnavailableException {
    List<String> problems = new ArrayList<>();
    for (Path root : new LinkedHashSet<>(roots)) {
      try {
        Path path = createIn(Files.createDirectories(root).toRealPath());
        if (allowsExecution(path)) {
          path.toFile().deleteOnExit();
          return new PrivateDirectory(path);
        }
        Files.delete(path);
        problems.add(root + " is mounted noexec");
      } catch (IOException e) {
        problems.add(root + " cannot be written (" + e + ")");
      }
    }
    throw new UcxUnavailableException(
        "There is nowhere to unpack native libraries: "
            + String.join(" and ", problems)
            + "; point spark.local.dir or java.io.tmpdir at a writable directory that allows"
            + " execution");
  }

  /** Copies a class-path resource, named from the root, to a relative path in this directory. */
  Path unpack(String resource, String relativePath) throws IOException {
    Path file = path;
    for (Path name : Path.of(relativePath)) {
      Files.createDirectories(file);
      file = file.resolve(name);
      // Deletion runs in reverse order, so each directory is empty by its turn.
      file.toFile().deleteOnExit();
    }
    try (InputStream in = PrivateDirectory.class.getResourceAsStream(resource)) {
      if (in == null) {
        throw new NoSuchFileException(resource, null, "not in the jar");
      }
      try (OutputStream out = Files.newOutputStream(file)) {
        in.transferTo(out);
      }
    }
    return file;
  }

  /** mkdir fails on any existing name, so the name needs no SecureRandom, which starts slowly. */
  private static Path createIn(Path root) throws IOException {
    while (true) {
      String suffix = Long.toHexString(ThreadLocalRandom.current().nextLong());
      try {
        return Files.createDirectory(root.resolve("faro-ucx-" + suffix), OWNER_ONLY);
      } catch (FileAlreadyExistsException e) {
        // Draw another name.
      }
    }
  }

  /** access(2) denies execution on a noexec mount, whatever the file's mode. */
  private static boolean allowsExecution(Path directory) throws IOException {
    Path probe = Files.createFile(directory.resolve("probe"), OWNER_ONLY);
    try {
      return Files.isExecutable(probe);
    } finally {
      Files.delete(probe);
    }
  }
}
