package dev.faro.tools.bench;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cluster.Contender;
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
record Results(List<Map<String, Object>> setups, List<Outcome> results, List<String> caveats) {
  Results() {
    this(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
  }

  /** Of a workload that is in several files, the last stands. */
  static Results join(List<Path> files) throws IOException {
    Results all = new Results();
    for (Path file : files) {
      Results more;
      try {
        more =
            new ObjectMapper()
                .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                .readValue(Files.readAllBytes(file), Results.class);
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
   * Writes the JSON, and the chart beside it, and prints the table. Returns whether all was right.
   */
  boolean publish(Path json) throws IOException {
    Path chart =
        json.resolveSibling(json.getFileName().toString().replaceFirst("\\.json$", "") + ".svg");
    save(json);
    List<Outcome> shown = Outcome.withTpchTotal(results);
    Files.writeString(
        chart,
        Chart.of(
            shown.stream().filter(each -> !each.workload().startsWith(TpchQuery.PREFIX)).toList()));
    System.out.println("\n" + Outcome.table(shown));
    System.out.println(
        "Median (least-most) of the timed runs. Shuffled bytes are compressed for stock only.");
    System.out.println(
        "Peak memory is the executors' resident memory, without the page cache and "
            + Contender.MEMORY_FOLDER
            + ".");
    caveats.stream().distinct().forEach(System.out::println);
    System.out.println("JSON: " + json + "\nChart: " + chart);
    return results.stream().allMatch(Outcome::correct);
  }
}
