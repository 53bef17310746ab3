package dev.faro.rapids;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * Adds Faro's plan rule to a session. It must come before RAPIDS in {@code spark.sql.extensions},
 * because Spark runs these rules in reverse order and this one needs RAPIDS' finished plan.
 */
public final class FaroExtension implements Function1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectColumnar(session -> new AfterRapids(session));
    return BoxedUnit.UNIT;
  }

  private static final class AfterRapids extends ColumnarRule {
    private final SparkSession session;

    AfterRapids(SparkSession session) {
      this.session = session;
    }

    @Override
    public Rule<SparkPlan> postColumnarTransitions() {
      return new Rule<>() {
        @Override
        public SparkPlan apply(SparkPlan plan) {
          // A new plan node belongs to whichever session is active on its thread.
          return session.withActive(() -> PlanRewriter.rewritePlan(plan, session));
        }
      };
    }
  }
}
