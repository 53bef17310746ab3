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
    List<String> devices =
        List.of(Interfaces.nameOf(InetAddress.getLoopbackAddress()).orElseThrow(), "mlx5_0:1");

    assertThat(UcxConfig.of(devices, "40000-40100", false, false, false, Map.of()))
        .containsEntry("NET_DEVICES", "lo,mlx5_0:1")
        .containsEntry("TCP_PORT_RANGE", "40000-40100");
  }

  @Test
  void spreadsAGetOverTwoRdmaPorts() {
    assertThat(UcxConfig.of(List.of("lo", "a:1"), null, false, false, false, Map.of()))
        .doesNotContainKey("MAX_RMA_RAILS");
    assertThat(UcxConfig.of(List.of("lo", "a:1", "b:1"), null, false, false, false, Map.of()))
        .containsEntry("MAX_RMA_RAILS", "2");
  }

  @Test
  void asksForOnDemandPagingOfManagedMemory() {
    assertThat(UcxConfig.of(List.of("lo", "a:1"), null, true, true, false, Map.of()))
        .containsEntry("IB_ODP_MEM_TYPES", "host,cuda-managed")
        .containsEntry("REG_NONBLOCK_MEM_TYPES", "cuda-managed");
  }

  @Test
  void opensNoPortWithoutAddress() {
    assertThat(UcxConfig.of(List.of(), null, false, false, false, Map.of("UCX_TLS", "tcp")))
        .containsEntry("TLS", "self,posix,cma");
  }

  @Test
  void userVariablesWin() {
    assertThat(
            UcxConfig.of(List.of("lo"), null, true, false, false, Map.of("UCX_NET_DEVICES", "all")))
        .doesNotContainKey("NET_DEVICES")
        .containsEntry("CUDA_IPC_ENABLE_GET_ZCOPY", "on");
  }

  @Test
  void excludesSysv() {
    assertThat(UcxConfig.of(List.of("lo"), null, false, false, false, Map.of()))
        .containsEntry("TLS", "^sysv");
  }

  @Test
  void excludesPosixAcrossNamespaces() {
    assertThat(UcxConfig.of(List.of("lo"), null, false, false, true, Map.of()))
        .containsEntry("TLS", "^posix,sysv");
    assertThat(UcxConfig.of(List.of("lo"), null, false, false, true, Map.of("UCX_TLS", "all")))
        .doesNotContainKey("TLS");
  }
}
