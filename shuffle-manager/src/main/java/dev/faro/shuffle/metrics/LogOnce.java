package dev.faro.shuffle.metrics;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one line for each topic, however often it comes up. Any thread may call. */
public final class LogOnce {
  private static final Logger LOG = LoggerFactory.getLogger("dev.faro.shuffle");
  private static final int KEPT_WARNINGS = 16;

  private final Set<Object> topics = ConcurrentHashMap.newKeySet();
  private final List<String> warnings = new ArrayList<>();

  /** The words follow "Faro", and give a cause and a cure. */
  public void warn(Object topic, String words) {
    if (topics.add(topic)) {
      String line = "Faro " + words.replace('\n', ' ');
      LOG.warn("{}", line);
      keep(line);
    }
  }

  /** The first warnings explain the start, and the latest the present. Those between give way. */
  private synchronized void keep(String line) {
    if (warnings.size() == KEPT_WARNINGS) {
      warnings.remove(KEPT_WARNINGS / 2);
    }
    warnings.add(line);
  }

  /** Returns the first and the latest warnings, as they were logged. */
  public synchronized List<String> warnings() {
    return List.copyOf(warnings);
  }

  public void inform(Object topic, String words) {
    if (topics.add(topic)) {
      LOG.info("Faro {}", words);
    }
  }

  /** Lets a hot path skip building its words. */
  public boolean isNew(Object topic) {
    return !topics.contains(topic);
  }
}
