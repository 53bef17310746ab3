package dev.faro.tools.bench;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cluster.ShuffleVariant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What {@code bin/bench} reports, and the form of its JSON.
 *
 * @param setups the software, the machine and the settings of each cluster that was started
 */
record BenchReport(
    List<Map<String, Object>> setups, List<WorkloadResult> results, List<String> caveats) {
  BenchReport() {
    this(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
  }

  /** Merges reports. If several hold the same workload, the last one's results are kept. */
  static BenchReport join(List<Path> files) throws IOException {
    BenchReport all = new BenchReport();
    for (Path file : files) {
      BenchReport more;
      try {
        more =
            new ObjectMapper()
                .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                .readValue(Files.readAllBytes(file), BenchReport.class);
      } catch (JsonProcessingException | NoSuchFileException e) {
        throw new CommandException(
            "--join needs a file that --json wrote, and " + file + " is none", e);
      }
      all.results.removeIf(
          old -> more.results.stream().anyMatch(each -> each.workload().equals(old.workload())));
      all.setups.addAll(more.setups);
      all.results.addAll(more.results);
      all.caveats.addAll(more.caveats);
    }
    return all;
  }

  void save(Path json) throws IOException {
    new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(json.toFile(), this);
  }

  /**
   * Writes the JSON, and the chart beside it, and prints the table. Returns whether every result
   * was correct.
   */
  boolean publish(Path json) throws IOException {
    Path chart =
        json.resolveSibling(json.getFileName().toString().replaceFirst("\\.json$", "") + ".svg");
    save(json);
    List<WorkloadResult> shown = WorkloadResult.withTpchTotal(results);
    Files.writeString(
        chart,
        Chart.of(
            shown.stream().filter(each -> !each.workload().startsWith(TpchQuery.PREFIX)).toList()));
    System.out.println("\n" + WorkloadResult.table(shown));
    System.out.println(
        "Median (least-most) of the timed runs. Shuffled bytes are compressed for stock only.");
    System.out.println(
        "Peak memory is the executors' resident memory, without the page cache and "
            + ShuffleVariant.MEMORY_FOLDER
            + ".");
    if (WorkloadResult.haveWireBytes(results)) {
      System.out.println(
          "On the wire is what the executors and the driver sent to each other in a mean run.");
    }
    caveats.stream().distinct().forEach(System.out::println);
    System.out.println("JSON: " + json + "\nChart: " + chart);
    return results.stream().allMatch(WorkloadResult::correct);
  }
}
