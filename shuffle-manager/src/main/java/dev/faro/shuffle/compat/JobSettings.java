package dev.faro.shuffle.compat;

import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SparkSession;
import scala.Option;

/** Settings that can change while an application runs, as the driver's calling thread sees them. */
public final class JobSettings {
  private JobSettings() {}

  /**
   * Returns the thread's local property, or else the value in its SQL session.
   *
   * <p>While a query runs, Spark copies the session's settings into the local properties, and
   * passes those on to the threads that run its stages, broadcasts and subqueries. It does not for
   * RDD operations or {@code Dataset.rdd}, so the session is asked too.
   */
  public static Optional<String> get(String key) {
    Option<SparkContext> context = SparkContext$.MODULE$.getActive();
    return context.isDefined() ? get(context.get(), key) : Optional.empty();
  }

  private static Optional<String> get(SparkContext context, String key) {
    String property = context.getLocalProperty(key);
    if (property != null) {
      return Optional.of(property);
    }
    try {
      return Sql.get(context, key);
    } catch (Exception | LinkageError noUsableSession) {
      // An application needs neither Spark SQL's jars nor a session that works to shuffle RDDs.
      return Optional.empty();
    }
  }

  /** Holds the references to Spark SQL, so that the outer class loads without it. */
  private static final class Sql {
    static Optional<String> get(SparkContext context, String key) {
      return sessionOf(context, SparkSession.getActiveSession())
          .or(() -> sessionOf(context, SparkSession.getDefaultSession()))
          .map(session -> session.conf().getOption(key))
          .filter(Option::isDefined)
          .map(Option::get);
    }

    /** A thread may still hold a session of an earlier context. */
    private static Optional<SparkSession> sessionOf(
        SparkContext context, Option<SparkSession> session) {
      return session.isDefined() && session.get().sparkContext().equals(context)
          ? Optional.of(session.get())
          : Optional.empty();
    }
  }
}
