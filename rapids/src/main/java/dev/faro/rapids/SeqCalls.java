package dev.faro.rapids;

import static java.lang.invoke.MethodType.methodType;

import com.nvidia.spark.rapids.GpuBindReferences$;
import com.nvidia.spark.rapids.GpuMetric;
import com.nvidia.spark.rapids.GpuSorter;
import com.nvidia.spark.rapids.shims.GpuHashPartitioning;
import com.nvidia.spark.rapids.shims.GpuRangePartitioning;
import dev.faro.shuffle.compat.SparkShims;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Map;

/** Calls methods whose signature has a {@code Seq}, which differs between Scala versions. */
final class SeqCalls {
  static final boolean SEQ_IS_IMMUTABLE;

  private static final MethodHandle OUTPUT;
  private static final MethodHandle ORDERING;
  private static final MethodHandle NEW_SORTER;
  private static final MethodHandle NEW_ATTRIBUTE_SEQ;
  private static final MethodHandle BIND;

  static {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      OUTPUT = lookup.unreflect(SparkPlan.class.getMethod("output"));
      Class<?> seq = OUTPUT.type().returnType();
      SEQ_IS_IMMUTABLE = seq == scala.collection.immutable.Seq.class;
      ORDERING = lookup.findVirtual(GpuRangePartitioning.class, "gpuOrdering", methodType(seq));
      NEW_SORTER =
          lookup.findConstructor(GpuSorter.class, methodType(void.class, seq, seq, Map.class));
      Class<?> attributeSeq =
          Class.forName("org.apache.spark.sql.catalyst.expressions.package$AttributeSeq");
      NEW_ATTRIBUTE_SEQ = lookup.findConstructor(attributeSeq, methodType(void.class, seq));
      BIND =
          lookup.findVirtual(
              GpuBindReferences$.class,
              "bindReference",
              methodType(Expression.class, Expression.class, attributeSeq, Map.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  private SeqCalls() {}

  /** Returns the partitioning with its keys bound to the columns of the input. */
  static GpuHashPartitioning bind(
      GpuHashPartitioning hash, SparkPlan input, Map<String, GpuMetric> metrics) {
    try {
      Object columns = NEW_ATTRIBUTE_SEQ.invoke(OUTPUT.invoke(input));
      return (GpuHashPartitioning) BIND.invoke(GpuBindReferences$.MODULE$, hash, columns, metrics);
    } catch (Throwable e) {
      throw SparkShims.rethrow(e);
    }
  }

  static GpuSorter newSorter(
      GpuRangePartitioning range, SparkPlan input, Map<String, GpuMetric> metrics) {
    try {
      return (GpuSorter) NEW_SORTER.invoke(ORDERING.invoke(range), OUTPUT.invoke(input), metrics);
    } catch (Throwable e) {
      throw SparkShims.rethrow(e);
    }
  }
}
