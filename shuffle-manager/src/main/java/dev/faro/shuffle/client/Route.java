package dev.faro.shuffle.client;

/** Where a fetch reads from, in order of preference. Each route has one {@link BlockSource}. */
public enum Route {
  /** This executor's own store. */
  LOCAL,
  /** Another executor's store, by UCX get. */
  UCX,
  /** Another executor's store, over Spark's transport. */
  NETTY,
  /** Shuffle files, at the shuffle service or where Spark has migrated them. */
  FILES
}
