package dev.faro.it;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import jcuda.driver.JCudaDriver;
import jcuda.runtime.JCuda;

/**
 * Opens the GPU in a JVM of its own, and prints what came of it as lines "key=value".
 *
 * <p>Arguments: what else this JVM does with JCuda, then the scratch directories.
 */
public final class JCudaProbe {
  enum Job {
    NONE,
    USES_DRIVER_API_FIRST,
    USES_RUNTIME_API,
    HAS_SECOND_COPY_OF_FARO
  }

  private JCudaProbe() {}

  public static void main(String[] args) throws Exception {
    Job job = Job.valueOf(args[0]);
    Path[] scratch = Stream.of(args).skip(1).map(Path::of).toArray(Path[]::new);
    Properties watched = new WatchedProperties();
    watched.putAll(System.getProperties());
    System.setProperties(watched);

    if (job == Job.USES_DRIVER_API_FIRST) {
      try {
        System.out.println("job=" + JCudaDriver.cuInit(0));
      } catch (UnsatisfiedLinkError noDriver) {
        System.out.println("job=failed");
      }
    }
    open(scratch);
    if (job == Job.USES_RUNTIME_API) {
      int[] version = new int[1];
      JCuda.cudaRuntimeGetVersion(version);
      System.out.println("job=" + version[0]);
    }
    if (job == Job.HAS_SECOND_COPY_OF_FARO) {
      copyOfClassPath()
          .loadClass(JCudaProbe.class.getName())
          .getMethod("open", Path[].class)
          .invoke(null, (Object) scratch);
    }
    Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.contains("libJCuda"))
        .map(line -> line.substring(line.indexOf('/')))
        .distinct()
        .forEach(file -> System.out.println("mapped=" + file));
  }

  /** Sends a number to the GPU's memory and back. */
  public static void open(Path[] scratch) {
    try {
      CudaDriver gpu = Gpus.open(0, scratch);
      long host = RawMemory.allocate(16);
      long device = gpu.allocateDevice(8);
      RawMemory.view(host, 16).putLong(42).putLong(0);
      gpu.copy(host, device, 8);
      gpu.copy(device, host + 8, 8);
      gpu.free(device);
      System.out.println("gpu=" + gpu.describe() + " " + RawMemory.view(host, 16).getLong(8));
    } catch (MemoryException e) {
      System.out.println("failure=" + e.getMessage());
    }
  }

  private static ClassLoader copyOfClassPath() throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    return new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  private static final class WatchedProperties extends Properties {
    private static final long serialVersionUID = 1;

    @Override
    public synchronized Object put(Object key, Object value) {
      System.out.println("changed=" + key);
      return super.put(key, value);
    }

    @Override
    public synchronized Object remove(Object key) {
      System.out.println("changed=" + key);
      return super.remove(key);
    }
  }
}
