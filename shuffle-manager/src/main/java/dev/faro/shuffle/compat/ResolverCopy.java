package dev.faro.shuffle.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.objenesis.ObjenesisStd;

/** Spark casts to its own resolver's class, which has no constructor common to all versions. */
public final class ResolverCopy {
  private ResolverCopy() {}

  /** Makes a subclass's instance in the state of the stock one. No constructor of it runs. */
  public static <T extends IndexShuffleBlockResolver> T of(
      IndexShuffleBlockResolver stock, Class<T> subclass) {
    T copy = new ObjenesisStd(false).newInstance(subclass);
    try {
      for (Field field : IndexShuffleBlockResolver.class.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          field.set(copy, field.get(stock));
        }
      }
    } catch (IllegalAccessException e) {
      throw SparkShims.unsupported(e);
    }
    return copy;
  }
}
