package dev.faro.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrivateDirectoryTest {
  private static final String RESOURCE = "/dev/faro/memory/Slab.class";
  private static final Map<String, String> FILES = Map.of("lib/a", RESOURCE, "lib/b/c", RESOURCE);

  @TempDir Path root;

  @Test
  void isUniqueAndPrivate() throws IOException {
    Path first = PrivateDirectory.unpack("Test", FILES, List.of(root));
    Path second = PrivateDirectory.unpack("Test", FILES, List.of(root));

    assertThat(first).isNotEqualTo(second);
    assertThat(first.resolve("lib/a")).isNotEmptyFile();
    assertThat(first.resolve("lib/b/c")).hasSameBinaryContentAs(first.resolve("lib/a"));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(first)))
        .isEqualTo("rwx------");
  }

  @Test
  void skipsUnusableRoot() throws IOException {
    Path file = Files.createFile(root.resolve("file"));
    assertThat(PrivateDirectory.unpack("Test", FILES, List.of(file, root))).hasParent(root);
  }

  @Test
  void reportsEveryFailedRoot() {
    Map<String, String> files = new TreeMap<>(FILES);
    files.put("z".repeat(300), RESOURCE);

    assertThatThrownBy(() -> PrivateDirectory.unpack("Test", files, List.of(root)))
        .hasMessageContainingAll(
            "Test could not be unpacked to " + root,
            " or " + Path.of(System.getProperty("java.io.tmpdir")),
            "File name too long");
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void reportsMissingResource() {
    assertThatThrownBy(() -> PrivateDirectory.unpack("Test", Map.of("a", "/absent"), List.of(root)))
        .hasMessageContainingAll("/absent", "not in the jar");
  }
}
