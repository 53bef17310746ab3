/**
 * Shuffles of GPU memory. {@link dev.faro.shuffle.device.DeviceBlock}, {@link
 * dev.faro.shuffle.device.DeviceAllocator}, {@link dev.faro.shuffle.device.DeviceShuffle} and
 * {@link dev.faro.shuffle.device.DeviceBlockSerializer} are public API; the rest is internal.
 */
package dev.faro.shuffle.device;
