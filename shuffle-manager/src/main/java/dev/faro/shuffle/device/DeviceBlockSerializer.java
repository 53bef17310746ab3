package dev.faro.shuffle.device;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;

/**
 * The serializer for a shuffle dependency of {@code (Integer, DeviceBlock)} pairs, which {@link
 * DeviceShuffle} sets. Faro recognises it, and keeps the bytes on the GPU. Under any other shuffle
 * manager it copies them through the host.
 */
public final class DeviceBlockSerializer extends Serializer implements Serializable {
  private static final long serialVersionUID = 1;

  final @Nullable DeviceAllocator allocator;

  /** Blocks arrive in Faro's memory. */
  public DeviceBlockSerializer() {
    this.allocator = null;
  }

  /** Blocks arrive in the allocator's memory. */
  public DeviceBlockSerializer(DeviceAllocator allocator) {
    this.allocator = requireNonNull(allocator);
  }

  @Override
  public SerializerInstance newInstance() {
    return new HostCopySerializer(allocator);
  }

  @Override
  public boolean supportsRelocationOfSerializedObjects() {
    return true;
  }
}
