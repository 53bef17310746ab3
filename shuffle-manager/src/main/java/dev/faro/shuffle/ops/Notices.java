package dev.faro.shuffle.ops;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one line for each topic, however often it comes up. Any thread may call. */
public final class Notices {
  private static final Logger LOG = LoggerFactory.getLogger("dev.faro.shuffle");

  private final Set<Object> topics = ConcurrentHashMap.newKeySet();

  /** The words follow "Faro", and give a cause and a cure. */
  public void warn(Object topic, String words) {
    if (topics.add(topic)) {
      LOG.warn("Faro {}", words.replace('\n', ' '));
    }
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
