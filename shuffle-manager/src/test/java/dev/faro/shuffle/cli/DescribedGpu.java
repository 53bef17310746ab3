package dev.faro.shuffle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.CudaDriver;
import java.lang.reflect.Proxy;
import java.util.Map;

/** A GPU that answers the doctor's questions, and fails the test on any allocation. */
final class DescribedGpu {
  private DescribedGpu() {}

  static CudaDriver of(String description, int version) {
    Map<String, Object> answers =
        Map.of(
            "describe",
            description,
            "version",
            version,
            "pciAddress",
            "0000:1B:00.0",
            "freeBytes",
            1L << 30);
    return (CudaDriver)
        Proxy.newProxyInstance(
            DescribedGpu.class.getClassLoader(),
            new Class<?>[] {CudaDriver.class},
            (self, method, arguments) -> {
              assertThat(answers).containsKey(method.getName());
              return answers.get(method.getName());
            });
  }
}
