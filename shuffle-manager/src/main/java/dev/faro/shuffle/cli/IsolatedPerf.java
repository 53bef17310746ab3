package dev.faro.shuffle.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.memory.DiagnosedException;
import dev.faro.memory.Problem;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Runs one measurement of {@code perf} in a child JVM, so that the doctor survives a crash or a
 * hang in UCX. The child serializes its {@link PerfResult} or {@link Problem} to a private file,
 * because UCX and the JVM may both write to its standard output.
 */
final class IsolatedPerf {
  private static final int TIMEOUT_SECONDS = 120;

  private IsolatedPerf() {}

  static PerfResult run(List<String> options, Map<String, String> environment) throws IOException {
    Path file = Files.createTempFile("faro-perf-", null);
    try {
      ProcessBuilder builder = Main.childJvm(IsolatedPerf.class, options);
      builder.command().add(file.toString());
      builder.environment().putAll(environment);
      Process child = builder.redirectErrorStream(true).redirectOutput(Redirect.DISCARD).start();
      var unused = child.onExit().completeOnTimeout(child, TIMEOUT_SECONDS, SECONDS).join();
      child.descendants().forEach(ProcessHandle::destroyForcibly);
      return read(file, child.destroyForcibly().onExit().join().exitValue());
    } finally {
      Files.delete(file);
    }
  }

  private static PerfResult read(Path file, int exitStatus) throws IOException {
    Object outcome;
    try (var in = new ObjectInputStream(Files.newInputStream(file))) {
      outcome = in.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new IOException("the test crashed or hung, and ended with status " + exitStatus, e);
    }
    if (outcome instanceof Problem problem) {
      throw new DiagnosedException(problem, null);
    }
    return (PerfResult) outcome;
  }

  /** The arguments are the options of {@code perf}, and then the file to write. */
  public static void main(String[] args) throws IOException {
    try (var out = new ObjectOutputStream(Files.newOutputStream(Path.of(args[args.length - 1])))) {
      try {
        PerfOptions options = PerfOptions.parse(List.of(args).subList(0, args.length - 1));
        out.writeObject(Perf.measure(options, result -> {}).get(0));
      } catch (IOException | UcxUnavailableException e) {
        out.writeObject(Problem.of(e));
      }
    }
  }
}
