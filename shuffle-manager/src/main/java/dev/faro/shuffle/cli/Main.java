package dev.faro.shuffle.cli;

import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.util.List;

/** Exits with 0, with 1 if the command found a fault, or with 2 if it could not run. */
public final class Main {
  private static final String USAGE =
      """
      Usage: java -jar faro-shuffle.jar perf [OPTION]...

      Measures gets between two processes, beside a plain copy, and verifies the bytes.

        --from KIND       the owner's memory: host (default), device or managed
        --to KIND         the reader's memory, likewise
        --sizes LIST      default: 4k,64k,1m,16m,64m
        --gpu N           this process's GPU (default: 0)
        --address HOST    this host's address, to whose interface UCX keeps (default: 127.0.0.1)
        --serve           be the owner only, until standard input closes, and print a token
        --peer TOKEN      read from that owner; give both the same --from and --sizes
      """;

  private Main() {}

  public static void main(String[] args) {
    List<String> words = List.of(args);
    int status = 2;
    try {
      if (words.contains("--help") || words.contains("-h")) {
        System.out.print(USAGE);
        status = 0;
      } else if (!words.isEmpty() && words.get(0).equals("perf")) {
        status = Perf.run(PerfOptions.parse(words.subList(1, words.size())));
      } else {
        System.err.print(USAGE);
      }
    } catch (IOException | UcxUnavailableException | IllegalArgumentException e) {
      System.err.println("faro: " + e.getMessage());
    }
    System.exit(status);
  }
}
