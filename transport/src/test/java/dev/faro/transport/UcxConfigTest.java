package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UcxConfigTest {
  @Test
  void limitsDevicesAndPorts() throws IOException {
    List<String> devices = List.of(Interfaces.nameOf(InetAddress.getLoopbackAddress()), "mlx5_0:1");

    assertThat(UcxConfig.of(devices, "40000-40100", false, false, Map.of()))
        .containsEntry("NET_DEVICES", "lo,mlx5_0:1")
        .containsEntry("TCP_PORT_RANGE", "40000-40100");
  }

  @Test
  void opensNoPortWithoutAddress() {
    assertThat(UcxConfig.of(List.of(), null, false, false, Map.of("UCX_TLS", "tcp")))
        .containsEntry("TLS", "self,posix,cma");
  }

  @Test
  void userVariablesWin() {
    assertThat(UcxConfig.of(List.of("lo"), null, true, false, Map.of("UCX_NET_DEVICES", "all")))
        .doesNotContainKey("NET_DEVICES")
        .containsEntry("CUDA_IPC_ENABLE_GET_ZCOPY", "on");
  }

  @Test
  void excludesSysv() {
    assertThat(UcxConfig.of(List.of("lo"), null, false, false, Map.of()))
        .containsEntry("TLS", "^sysv");
  }

  @Test
  void excludesPosixAcrossNamespaces() {
    assertThat(UcxConfig.of(List.of("lo"), null, false, true, Map.of()))
        .containsEntry("TLS", "^posix,sysv");
    assertThat(UcxConfig.of(List.of("lo"), null, false, true, Map.of("UCX_TLS", "all")))
        .doesNotContainKey("TLS");
  }
}
