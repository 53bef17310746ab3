package dev.faro.transport.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrivateDirectoryTest {
  @TempDir Path root;

  @Test
  void eachIsNewAndClosedToOtherUsers() throws Exception {
    Path first = PrivateDirectory.under(List.of(root)).path();
    Path second = PrivateDirectory.under(List.of(root)).path();

    assertThat(first).isNotEqualTo(second).isEmptyDirectory();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(first)))
        .isEqualTo("rwx------");
  }

  @Test
  void anUnusableRootGivesWayToTheNext() throws Exception {
    Path file = Files.createFile(root.resolve("file"));
    assertThat(PrivateDirectory.under(List.of(file, root)).path()).hasParent(root);
  }

  @Test
  void withNoUsableRootTheMessageNamesTheSettings() throws Exception {
    Path file = Files.createFile(root.resolve("file"));
    assertThatThrownBy(() -> PrivateDirectory.under(List.of(file)))
        .isInstanceOf(UcxUnavailableException.class)
        .hasMessageContainingAll(file + " cannot be written", "spark.local.dir", "java.io.tmpdir");
  }
}
