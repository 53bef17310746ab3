package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.memory.Extent;
import dev.faro.memory.HostMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.BufferedReader;
import java.io.File;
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
final class ServerProcess implements AutoCloseable {
  static final int BYTES = 4 << 20;

  final Process process;
  final PeerAddress address;

  ServerProcess(Map<String, String> environment) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    if ("fake".equals(environment.get("NIC"))) {
      classPath += File.pathSeparator + FakeNic.classPathEntry();
    }
    ProcessBuilder builder = new ProcessBuilder(java, "-cp", classPath, getClass().getName());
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

  static Transport startTransport(String application) throws Exception {
    return Transport.start(library(), options(application));
  }

  static UcxLibrary library() throws UcxUnavailableException {
    return UcxLibrary.load(LibraryChoice.AUTO, List.of(), false);
  }

  /** The environment variables NIC and LEASE_MILLIS enable NIC memory and shorten leases. */
  static Options options(String application) {
    long nicBytes = System.getenv("NIC") == null ? 0 : 2 * NicMemory.SLOT_BYTES;
    Duration lease =
        Duration.ofMillis(Long.parseLong(System.getenv().getOrDefault("LEASE_MILLIS", "60000")));
    return new Options(
        application,
        InetAddress.getLoopbackAddress(),
        null,
        null,
        false,
        nicBytes,
        RdmaOptions.ANY_CARD,
        lease);
  }

  static Pool pool(Transport transport) {
    return new Pool(new HostMemory(), 8L * BYTES, 8L * BYTES, transport::register, e -> {});
  }

  /** Serves the halves swapped for "swap", counts leases for "leases", and ignores "silence". */
  public static void main(String[] arguments) throws Exception {
    try (Transport transport = startTransport("test")) {
      Pool pool = pool(transport);
      Extent data = pool.tryAllocate(BYTES);
      RawMemory.copy(content(), 0, data.address(), BYTES);
      List<RequestHandler.Range> halves =
          List.of(
              new RequestHandler.Range(data, BYTES / 2, BYTES / 2),
              new RequestHandler.Range(data, 0, BYTES / 2));
      AtomicInteger leases = new AtomicInteger();
      RequestHandler handler =
          (request, responder) -> {
            switch (new String(request, UTF_8)) {
              case "swap" -> {
                leases.incrementAndGet();
                responder.respond(request, halves, leases::decrementAndGet);
              }
              case "leases" -> responder.respond(new byte[leases.get()], List.of(), () -> {});
              case "tiny" -> {
                // Overwrites the bytes as soon as they are released, as their next user would.
                Extent tiny = pool.tryAllocate(100);
                RawMemory.copy(content(), 0, tiny.address(), 100);
                responder.respond(
                    request,
                    List.of(new RequestHandler.Range(tiny, 0, 100)),
                    () -> {
                      RawMemory.copy(new byte[100], 0, tiny.address(), 100);
                      tiny.close();
                    });
              }
              case "problems" ->
                  responder.respond(
                      (transport.problems() + " " + transport.nicBytes()).getBytes(UTF_8),
                      List.of(),
                      () -> {});
              case "silence" -> {}
              default -> responder.refuse("no such thing");
            }
          };
      transport.serve(handler);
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
