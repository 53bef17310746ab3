package dev.faro.transport.library;

import dev.faro.memory.PrivateDirectory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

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
      // An unreadable bundle has the same remedy as a missing one: build the jar again.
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

  /** The files of libucp and of the verbs providers. */
  record Unpacked(Path ucp, List<Path> providers) {}

  /**
   * Unpacks the core libraries, and optionally the CUDA module and the RDMA modules with their
   * verbs libraries. They find each other by relative paths, so they share one directory.
   */
  Unpacked unpack(List<Path> scratchRoots, boolean withCuda, boolean withRdma) throws IOException {
    List<String> providers = withRdma ? pathsOf("provider") : List.of();
    List<String> paths = new ArrayList<>(pathsOf("core"));
    if (withCuda) {
      paths.addAll(pathsOf("cuda"));
    }
    if (withRdma) {
      paths.addAll(pathsOf("rdma"));
      paths.addAll(providers);
    }
    Map<String, String> resources = new TreeMap<>();
    paths.forEach(path -> resources.put(path, RESOURCES + path));
    Path directory = PrivateDirectory.unpack("UCX", resources, scratchRoots);
    return new Unpacked(
        directory.resolve("lib").resolve(Linker.UCP_SONAME),
        providers.stream().map(directory::resolve).toList());
  }

  private List<String> pathsOf(String role) {
    return index.stream()
        .filter(line -> line.startsWith(role))
        .map(line -> line.substring(role.length() + 1))
        .toList();
  }
}
