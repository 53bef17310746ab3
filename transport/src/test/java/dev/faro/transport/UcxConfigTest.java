package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UcxConfigTest {
  @Test
  void listensOnSparksInterfaceAndTheRdmaPorts(@TempDir Path sysfs) throws IOException {
    Files.createDirectories(sysfs.resolve("class/infiniband/mlx5_0/ports/1"));

    List<String> devices = UcxConfig.networkDevices(InetAddress.getLoopbackAddress(), sysfs);

    assertThat(UcxConfig.of(devices, false, Map.of())).containsEntry("NET_DEVICES", "lo,mlx5_0:1");
  }

  @Test
  void staysWithinTheHostWithoutAnAddress(@TempDir Path sysfs) throws IOException {
    assertThat(UcxConfig.of(UcxConfig.networkDevices(null, sysfs), false, Map.of()))
        .containsEntry("TLS", "self,sm");
  }

  @Test
  void theUsersVariablesWin() {
    assertThat(UcxConfig.of(List.of("lo"), true, Map.of("UCX_NET_DEVICES", "all")))
        .doesNotContainKey("NET_DEVICES")
        .containsEntry("CUDA_IPC_ENABLE_GET_ZCOPY", "on");
  }
}
