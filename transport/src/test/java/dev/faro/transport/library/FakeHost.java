package dev.faro.transport.library;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Builds the parts of a machine's file system that the loader looks at. */
record FakeHost(Path root) {
  Host host() {
    return new Host("Linux", "amd64", root, List.of());
  }

  FakeHost activeCard(String name, String driver) throws IOException {
    return card(name, driver, "4: ACTIVE\n");
  }

  FakeHost unpluggedCard(String name, String driver) throws IOException {
    return card(name, driver, "1: DOWN\n");
  }

  FakeHost systemUcxWithIbModule() throws IOException {
    return file("usr/lib64/libucp.so.0", "").file("usr/lib64/ucx/libuct_ib.so.0", "");
  }

  FakeHost file(String path, String content) throws IOException {
    Files.createDirectories(root.resolve(path).getParent());
    Files.writeString(root.resolve(path), content);
    return this;
  }

  private FakeHost card(String name, String driver, String state) throws IOException {
    String card = "sys/class/infiniband/" + name;
    Path device = Files.createDirectories(root.resolve(card).resolve("device"));
    Files.createSymbolicLink(device.resolve("driver"), Path.of("../../bus/pci/drivers", driver));
    return file(card + "/ports/1/state", state);
  }
}
