package com.nvidia.spark.rapids;

public abstract class Murmur3Mode$ implements HashMode {
  public static Murmur3Mode$ MODULE$;
}
