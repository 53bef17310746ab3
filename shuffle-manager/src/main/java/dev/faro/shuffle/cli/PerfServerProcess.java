package dev.faro.shuffle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.transport.PeerAddress;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.Base64;
import java.util.List;

/** A {@link PerfServer} in a second JVM on this host, which exits when this object is closed. */
final class PerfServerProcess implements AutoCloseable {
  private final Process process;

  PerfServerProcess(PerfOptions options) throws IOException {
    ProcessBuilder builder = Main.childJvm(Main.class, List.of("perf", "--serve"));
    builder.command().addAll(options.forServer());
    process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  /** Waits for the server's token, and returns its address. UCX's log lines may come first. */
  PeerAddress address() throws IOException {
    BufferedReader output = process.inputReader(UTF_8);
    for (String line; (line = output.readLine()) != null; ) {
      if (line.startsWith(Perf.TOKEN_PREFIX)) {
        Thread echo = new Thread(() -> output.lines().forEach(System.err::println));
        echo.setDaemon(true);
        echo.start();
        return PeerAddress.fromBytes(
            Base64.getUrlDecoder().decode(line.substring(Perf.TOKEN_PREFIX.length())));
      }
      System.err.println(line);
    }
    throw new IOException("the second process did not start");
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    var unused = process.onExit().completeOnTimeout(process, 10, SECONDS).join();
  }
}
