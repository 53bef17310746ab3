package dev.faro.it.harness;

import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.sql.SparkSession;
import scala.Function1;
import scala.collection.Iterator;

/** The Spark context and the helpers that a {@link Job} uses inside the driver's JVM. */
public final class Driver {
  /** Code to run in an executor's JVM. */
  @FunctionalInterface
  public interface Task<T> extends Callable<T>, Serializable {}

  /** The instance that all jobs in a driver JVM share. */
  static final Driver OF_THIS_JVM = new Driver();

  private JavaSparkContext context;
  private final List<Object> kept = new ArrayList<>();
  private Setup setup;
  private int executors;

  private Driver() {}

  /** Starts an application and returns its id. */
  String start(Setup setup) {
    this.setup = setup;
    SparkConf conf = new SparkConf();
    setup.settings().forEach(conf::set);
    context = new JavaSparkContext(conf);
    executors = setup.executors();
    return context.sc().applicationId();
  }

  /** Stops the application, and starts another like it in this JVM. */
  public void restart() {
    stop();
    start(setup);
  }

  /** Sets how many executors {@link #onEachExecutor} expects, after that number has changed. */
  public Void expectExecutors(int count) {
    executors = count;
    return null;
  }

  Void stop() {
    if (context != null) {
      context.stop();
      context = null;
    }
    return null;
  }

  public JavaSparkContext context() {
    return context;
  }

  public SparkSession session() {
    return SparkSession.builder().getOrCreate();
  }

  public MapOutputTrackerMaster tracker() {
    return (MapOutputTrackerMaster) context.env().mapOutputTracker();
  }

  /** Runs a job, and reports what Spark's metrics and Faro's counters saw meanwhile. */
  public <T> Run<T> measure(Job<T> job) throws Exception {
    SparkContext sc = context.sc();
    Counters before = counters();
    sc.listenerBus().waitUntilEmpty();
    TaskTotals.Listener listener = new TaskTotals.Listener();
    sc.addSparkListener(listener);
    try {
      T value = job.run(this);
      sc.listenerBus().waitUntilEmpty();
      return new Run<>(value, listener.totals(), counters().since(before));
    } finally {
      sc.removeSparkListener(listener);
    }
  }

  /** Returns the counters of the driver and of every live executor. */
  public Counters counters() throws ReflectiveOperationException {
    Map<String, Map<String, Long>> byJvm = new TreeMap<>();
    if (executors > 0) {
      byJvm.putAll(onEachExecutor(Driver::countersOfThisJvm));
    }
    byJvm.put(Logs.DRIVER, countersOfThisJvm());
    return new Counters(byJvm);
  }

  /** Runs a task once on each executor of a cluster, and returns its values by executor id. */
  public <T> Map<String, T> onEachExecutor(Task<T> task) {
    Map<String, T> values = new TreeMap<>();
    together(executors)
        .map(slot -> Map.of(SparkEnv.get().executorId(), task.call()))
        .collect()
        .forEach(values::putAll);
    return values;
  }

  /** Returns an RDD of the numbers below {@code count}, each computed on a different executor. */
  public JavaRDD<Integer> together(int count) {
    SparkContext sc = context.sc();
    Await.until(
        "all executors have registered",
        Duration.ofMinutes(2),
        () -> sc.maxNumConcurrentTasks(sc.resourceProfileManager().defaultResourceProfile()),
        slots -> slots >= count);
    // A barrier stage takes all its slots at once, and each executor has one.
    JavaRDD<Integer> slots = context.parallelize(IntStream.range(0, count).boxed().toList(), count);
    Function1<Iterator<Integer>, Iterator<Integer>> same =
        (Function1<Iterator<Integer>, Iterator<Integer>> & Serializable) items -> items;
    return slots.wrapRDD(slots.rdd().barrier().mapPartitions(same, false, slots.classTag()));
  }

  /** Runs the map stage of a shuffle, and returns the shuffle's id. */
  public int runMaps(JavaPairRDD<?, ?> shuffled) throws Exception {
    Object dependencies = ShuffledRDD.class.getMethod("dependencies").invoke(shuffled.rdd());
    var dependency =
        (ShuffleDependency<?, ?, ?>)
            ((scala.collection.Iterable<?>) dependencies).iterator().next();
    context.sc().submitMapStage(dependency).get();
    return dependency.shuffleId();
  }

  /** The ids, below ten, of the executors that are registered now. */
  public Set<String> liveExecutors() {
    var master = context.env().blockManager().master();
    return IntStream.range(0, 10)
        .mapToObj(String::valueOf)
        .filter(id -> master.getExecutorEndpointRef(id).isDefined())
        .collect(Collectors.toSet());
  }

  public List<Integer> shuffleIds() {
    List<Integer> ids = new ArrayList<>();
    for (Iterator<Object> keys = tracker().shuffleStatuses().keysIterator(); keys.hasNext(); ) {
      ids.add((Integer) keys.next());
    }
    return ids;
  }

  /** Keeps the garbage collector from dropping a shuffle before the test has looked at it. */
  <T> T keep(T shuffled) {
    kept.add(shuffled);
    return shuffled;
  }

  /** Cleans up every shuffle, as Spark does once its dependency is garbage-collected. */
  public Void dropShuffles() {
    kept.clear();
    shuffleIds().forEach(id -> context.sc().cleaner().get().doCleanupShuffle(id, true));
    return null;
  }

  /**
   * Reads Faro's counters by reflection, since {@code --jars} loads Faro in a child class loader.
   */
  @SuppressWarnings("unchecked")
  private static Map<String, Long> countersOfThisJvm() throws ReflectiveOperationException {
    Class<?> manager = SparkEnv.get().shuffleManager().getClass();
    return manager == SortShuffleManager.class
        ? Map.of()
        : new HashMap<>((Map<String, Long>) manager.getMethod("counters").invoke(null));
  }
}
