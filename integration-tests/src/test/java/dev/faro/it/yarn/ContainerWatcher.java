package dev.faro.it.yarn;

import static org.apache.commons.lang3.reflect.FieldUtils.readField;
import static org.apache.commons.lang3.reflect.MethodUtils.invokeMethod;
import static org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.metrics2.lib.MutableStat;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;

/**
 * Follows the containers of a NodeManager in this JVM. It uses reflection because every build
 * compiles this class, and only {@code -Pyarn} downloads the NodeManager's.
 */
final class ContainerWatcher {
  private static final String METRICS =
      "org.apache.hadoop.yarn.server.nodemanager.containermanager.monitor.ContainerMetrics";

  private final Map<ContainerId, ?> current;

  /** The NodeManager forgets a container soon after it ends, so they are kept here. */
  private final Map<ContainerId, Object> seen = new TreeMap<>();

  private final Map<ContainerId, Long> peaksMib = new HashMap<>();

  @SuppressWarnings("unchecked")
  ContainerWatcher(Object nodeManager) throws ReflectiveOperationException {
    current =
        (Map<ContainerId, ?>)
            invokeMethod(invokeMethod(nodeManager, "getNMContext"), "getContainers");
  }

  /** Returns every container that this call or an earlier one has found, oldest first. */
  List<ContainerSummary> poll() throws ReflectiveOperationException {
    seen.putAll(current);
    List<ContainerSummary> summaries = new ArrayList<>();
    for (Object container : seen.values()) {
      var status = (ContainerStatus) invokeMethod(container, "cloneAndGetContainerStatus");
      ContainerId id = status.getContainerId();
      summaries.add(
          new ContainerSummary(
              id.toString(),
              id.getContainerId() == 1,
              status.getState() == ContainerState.COMPLETE,
              status.getExitStatus(),
              status.getDiagnostics(),
              status.getCapability().getMemorySize(),
              peaksMib.merge(id, recentPeakMib(id), Math::max)));
    }
    return summaries;
  }

  private static long recentPeakMib(ContainerId id) throws ReflectiveOperationException {
    Object metrics = invokeStaticMethod(Class.forName(METRICS), "getContainerMetrics", id);
    return metrics == null
        ? 0
        : (long) ((MutableStat) readField(metrics, "pMemMBsStat")).lastStat().max();
  }
}
