package com.nvidia.spark.rapids;

import scala.Function1;
import scala.collection.Iterator;

public abstract class RmmRapidsRetryIterator$ {
  public static RmmRapidsRetryIterator$ MODULE$;

  public native <T extends AutoCloseable, K> Iterator<K> withRetry(
      T input, Function1<T, scala.collection.immutable.List<T>> split, Function1<T, K> attempt);
}
