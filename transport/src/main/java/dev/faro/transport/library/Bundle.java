package dev.faro.transport.library;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The UCX inside the jar. {@code bundle-ucx.sh} writes it, with an index of lines "role path".
 *
 * @param index empty for a jar that was built without UCX
 */
record Bundle(List<String> index) {
  private static final String RESOURCES = "/dev/faro/transport/library/ucx/";

  static Bundle onClassPath() {
    try (InputStream index = Bundle.class.getResourceAsStream(RESOURCES + "index")) {
      return new Bundle(
          index == null
              ? List.of()
              : List.of(new String(index.readAllBytes(), StandardCharsets.UTF_8).split("\n")));
    } catch (IOException e) {
      // An unreadable bundle has the same cure as a missing one: build the jar again.
      return new Bundle(List.of());
    }
  }

  boolean isPresent() {
    return !index.isEmpty();
  }

  boolean hasProviderFor(RdmaCard card) {
    String name = "/lib" + card.provider();
    return pathsOf("provider").stream()
        .anyMatch(path -> path.contains(name + ".so") || path.contains(name + "-rdmav"));
  }

  /** Unpacks what every host needs, and the CUDA module if asked. Returns libucp. */
  Path unpackUcx(PrivateDirectory directory, boolean withCuda) throws IOException {
    unpack("core", directory);
    if (withCuda) {
      unpack("cuda", directory);
    }
    return directory.path().resolve("lib").resolve(Linker.UCP_SONAME);
  }

  /** Unpacks the RDMA modules and the verbs libraries. Returns the verbs providers. */
  List<Path> unpackRdma(PrivateDirectory directory) throws IOException {
    unpack("rdma", directory);
    return unpack("provider", directory);
  }

  private List<Path> unpack(String role, PrivateDirectory directory) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String path : pathsOf(role)) {
      files.add(directory.unpack(RESOURCES + path, path));
    }
    return files;
  }

  private List<String> pathsOf(String role) {
    List<String> paths = new ArrayList<>();
    for (String line : index) {
      if (line.startsWith(role)) {
        paths.add(line.substring(role.length() + 1));
      }
    }
    return paths;
  }
}
