package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.memory.Extent;
import dev.faro.memory.HostMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** Another JVM that serves {@link #content}, until its standard input closes. */
final class Owner implements AutoCloseable {
  static final int BYTES = 4 << 20;

  final Process process;
  final PeerAddress address;

  Owner(Map<String, String> environment) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(
            java, "-cp", System.getProperty("java.class.path"), getClass().getName());
    builder.environment().putAll(environment);
    process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    var output = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
    address = PeerAddress.fromBytes(Base64.getDecoder().decode(output.readLine()));
  }

  static byte[] content() {
    byte[] bytes = new byte[BYTES];
    new Random(5).nextBytes(bytes);
    return bytes;
  }

  static Transport startTransport() throws Exception {
    Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
    return Transport.start(
        UcxLibrary.load(LibraryChoice.AUTO, scratch),
        new Transport.Options(InetAddress.getLoopbackAddress(), null, Duration.ofMinutes(1)));
  }

  static Pool pool(Transport transport) {
    return new Pool(new HostMemory(), 8L * BYTES, 8L * BYTES, transport::register, e -> {});
  }

  /** "swap" offers the halves swapped, "leases" counts them, "silence" gets no answer. */
  public static void main(String[] arguments) throws Exception {
    try (Transport transport = startTransport()) {
      Pool pool = pool(transport);
      Extent data = pool.tryAllocate(BYTES);
      RawMemory.copy(content(), 0, data.address(), BYTES);
      List<Server.Range> halves =
          List.of(
              new Server.Range(data, BYTES / 2, BYTES / 2), new Server.Range(data, 0, BYTES / 2));
      AtomicInteger leases = new AtomicInteger();
      Server server =
          (request, responder) -> {
            switch (new String(request, UTF_8)) {
              case "swap" -> {
                leases.incrementAndGet();
                responder.offer(request, halves, leases::decrementAndGet);
              }
              case "leases" -> responder.offer(new byte[leases.get()], List.of(), () -> {});
              case "silence" -> {}
              default -> responder.refuse("no such thing");
            }
          };
      transport.serve(server, List.of(pool.tryAllocate(Transport.PROBE_BYTES)));
      System.out.println(Base64.getEncoder().encodeToString(transport.address().toBytes()));
      System.in.readAllBytes();
    }
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().join();
  }
}
