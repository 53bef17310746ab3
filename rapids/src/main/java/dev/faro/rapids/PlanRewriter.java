package dev.faro.rapids;

import com.nvidia.spark.rapids.GpuCoalesceBatches;
import com.nvidia.spark.rapids.GpuShuffleCoalesceExec;
import com.nvidia.spark.rapids.GpuTransitionOverrides;
import com.nvidia.spark.rapids.RapidsConf;
import com.nvidia.spark.rapids.TargetSize;
import dev.faro.shuffle.fallback.FallbackPolicy;
import dev.faro.shuffle.rapids.ExchangeRoutes;
import java.util.IdentityHashMap;
import java.util.Optional;
import org.apache.spark.rapids.shims.GpuShuffleExchangeExec;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.rapids.execution.GpuBroadcastExchangeExec;
import org.apache.spark.sql.rapids.execution.GpuCustomShuffleReaderExec;

/**
 * Swaps RAPIDS' exchanges for {@link FaroGpuExchange}, and adapts the operators that read them.
 *
 * <p>RAPIDS' own exchange gives serialized batches in host memory, and Faro's gives batches on the
 * GPU. So {@code GpuCoalesceBatches} takes the place of {@code GpuShuffleCoalesceExec}, and also
 * goes between Faro's exchange and a join, which would take a bare exchange for host batches.
 *
 * <p>With AQE the rule runs once for each stage, so it must leave its own output as it is.
 */
final class PlanRewriter {
  private final RapidsConf rapidsConf;

  /** A broadcast and the nodes that reuse it must end up with the same copy. */
  private final IdentityHashMap<SparkPlan, SparkPlan> broadcasts = new IdentityHashMap<>();

  private PlanRewriter(SQLConf conf) {
    this.rapidsConf = new RapidsConf(conf);
  }

  static SparkPlan rewritePlan(SparkPlan plan, SparkSession session) {
    SQLConf conf = plan.conf();
    PlanRewriter rewriter = new PlanRewriter(conf);
    SparkPlan rewritten = rewriter.rewrite(plan);
    if (plan instanceof GpuShuffleCoalesceExec && isFaros(rewritten)) {
      rewritten = rewriter.coalesced(rewritten);
    }
    // Without AQE, the subquery of dynamic partition pruning was rewritten before this plan. RAPIDS
    // then found no equal broadcast for it to reuse, so let it look again.
    return rewritten != plan
            && !conf.adaptiveExecutionEnabled()
            && conf.exchangeReuseEnabled()
            && rewriter.rapidsConf.isNonAqeBroadcastReuseFixupEnabled()
        ? new GpuTransitionOverrides(session).fixupNonAdaptiveBroadcastReuse(rewritten)
        : rewritten;
  }

  private SparkPlan rewrite(SparkPlan plan) {
    if ((Object) plan instanceof GpuBroadcastExchangeExec) {
      return rewriteBroadcast(plan);
    }
    if (plan instanceof ReusedExchangeExec reused
        && (Object) reused.child() instanceof GpuBroadcastExchangeExec) {
      SparkPlan copy = rewriteBroadcast(reused.child());
      return copy == reused.child()
          ? plan
          : plan.makeCopy(new Object[] {plan.productElement(0), copy});
    }
    SparkPlan rewritten = rewriteChildren(plan);
    if (rewritten instanceof GpuShuffleCoalesceExec coalesce && isFaros(coalesce.child())) {
      return coalesce.child();
    }
    return rewritten instanceof ShuffleExchangeLike ? swapExchange(rewritten) : rewritten;
  }

  private SparkPlan rewriteChildren(SparkPlan parent) {
    boolean takesBareExchange =
        parent instanceof GpuCustomShuffleReaderExec
            || parent instanceof GpuShuffleCoalesceExec
            || (Object) parent instanceof GpuCoalesceBatches;
    return parent.mapChildren(
        child -> {
          SparkPlan rewritten = rewrite(child);
          return isFaros(rewritten) && !takesBareExchange ? coalesced(rewritten) : rewritten;
        });
  }

  private SparkPlan rewriteBroadcast(SparkPlan broadcast) {
    SparkPlan copy = broadcasts.get(broadcast);
    if (copy == null) {
      copy = rewriteChildren(broadcast);
      broadcasts.put(broadcast, copy);
      if (copy != broadcast) {
        BroadcastCache.replace(broadcast, copy);
      }
    }
    return copy;
  }

  private SparkPlan coalesced(SparkPlan exchange) {
    TargetSize goal = new TargetSize(rapidsConf.gpuTargetBatchSizeBytes());
    return (SparkPlan) (Object) new GpuCoalesceBatches(exchange, goal);
  }

  private static SparkPlan swapExchange(SparkPlan exchange) {
    if (isFaros(exchange)) {
      return exchange;
    }
    if (!exchange.supportsColumnar()) {
      ExchangeRoutes.runsOnCpu();
      return exchange;
    }
    Optional<String> unsupportedReason = unsupportedReason(exchange);
    if (unsupportedReason.isPresent()) {
      ExchangeRoutes.goesThroughHost(unsupportedReason.get());
      return exchange;
    }
    GpuShuffleExchangeExec original = (GpuShuffleExchangeExec) (Object) exchange;
    Object swapped =
        new FaroGpuExchange(
            original.gpuOutputPartitioning(),
            original.child(),
            original.shuffleOrigin(),
            original.advisoryPartitionSize(),
            original.outputPartitioning());
    ((SparkPlan) swapped).copyTagsFrom(exchange);
    return (SparkPlan) swapped;
  }

  /** Returns why a GPU exchange cannot be replaced, or empty if it can. */
  private static Optional<String> unsupportedReason(SparkPlan exchange) {
    Object node = exchange;
    if (!(node instanceof GpuShuffleExchangeExec original)
        || node.getClass() != GpuShuffleExchangeExec.class) {
      return Optional.of("it is a " + node.getClass().getName() + ", which Faro does not know");
    }
    if (!Partitionings.isSupported(original.gpuOutputPartitioning())) {
      String partitioning = original.gpuOutputPartitioning().getClass().getName();
      return Optional.of("it uses " + partitioning + ", which Faro does not know");
    }
    if (exchange.schema().fields().length == 0) {
      return Optional.of("it has no columns, so only row counts travel");
    }
    return FallbackPolicy.currentCause();
  }

  /** Whether this node's batches come straight from a {@link FaroGpuExchange}. */
  private static boolean isFaros(SparkPlan plan) {
    return (Object) plan instanceof FaroGpuExchange
        || (plan instanceof ShuffleQueryStageExec stage && isFaros(stage.plan()))
        || (plan instanceof ReusedExchangeExec reused && isFaros(reused.child()))
        || (plan instanceof GpuCustomShuffleReaderExec reader && isFaros(reader.child()));
  }
}
