package dev.faro.shuffle.advisor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.deploy.history.EventLogFileWriter;
import org.apache.spark.deploy.history.RollingEventLogFilesWriter;

/** Finds the event logs in files, folders and the history server's downloads, each log once. */
final class LogFinder implements AutoCloseable {
  private final Configuration hadoop = new Configuration();
  private final Consumer<Unread> unread;
  private final Map<Path, LogFiles> found = new LinkedHashMap<>();
  private final List<File> unzipped = new ArrayList<>();

  LogFinder(Consumer<Unread> unread) {
    this.unread = unread;
    // The usual local file system refuses a file that has changed since its checksum was written.
    hadoop.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    hadoop.setBoolean("fs.file.impl.disable.cache", true);
  }

  /** Searches a local path, or a URI of any file system that Spark has. */
  void search(String place) {
    search(place, () -> place.contains(":/") ? new Path(place) : local(new File(place)));
  }

  List<LogFiles> logs() {
    return List.copyOf(found.values());
  }

  private interface Place {
    Path path() throws IOException;
  }

  private void search(String name, Place place) {
    try {
      Path path = place.path();
      FileSystem fileSystem = path.getFileSystem(hadoop);
      FileStatus status = fileSystem.getFileStatus(path);
      if (status.isDirectory()) {
        searchFolder(name, fileSystem, status.getPath());
      } else if (isOfRolledLog(status) && isRolledLog(fileSystem, status.getPath().getParent())) {
        // A shell's pattern names the files of a rolled log one by one.
        Path folder = status.getPath().getParent();
        searchFolder(folder.toString(), fileSystem, folder);
      } else if (path.getName().endsWith(".zip")) {
        search(name, () -> unzip(fileSystem, path));
      } else {
        found.putIfAbsent(status.getPath(), new LogFiles(name, fileSystem, List.of(path), true));
      }
    } catch (FileNotFoundException e) {
      unread.accept(new Unread(name, "does not exist; check the path"));
    } catch (IOException | RuntimeException | LinkageError e) {
      unread.accept(Unread.because(name, e));
    }
  }

  private void searchFolder(String name, FileSystem fileSystem, Path folder) throws IOException {
    List<FileStatus> entries =
        Stream.of(fileSystem.listStatus(folder))
            .filter(entry -> !entry.getPath().getName().matches("\\..*|__MACOSX"))
            .sorted()
            .toList();
    if (entries.isEmpty()) {
      unread.accept(new Unread(name, "holds no files; name the folder of spark.eventLog.dir"));
    } else if (entries.stream().allMatch(LogFinder::isOfRolledLog)
        || isRolledLog(fileSystem, folder)) {
      Map<String, List<Path>> byApplication =
          entries.stream()
              .filter(LogFinder::isPart)
              .map(FileStatus::getPath)
              .collect(groupingBy(LogFinder::application, TreeMap::new, toList()));
      if (byApplication.isEmpty()) {
        byApplication.put("none", List.of());
      }
      byApplication.forEach(
          (id, files) ->
              found.putIfAbsent(new Path(folder, "events_" + id), rolled(name, fileSystem, files)));
    } else {
      for (FileStatus entry : entries) {
        search(name.replaceFirst("/*$", "/") + entry.getPath().getName(), entry::getPath);
      }
    }
  }

  private static boolean isRolledLog(FileSystem fileSystem, Path folder) throws IOException {
    return RollingEventLogFilesWriter.isEventLogDir(fileSystem.getFileStatus(folder));
  }

  private static boolean isOfRolledLog(FileStatus file) {
    return isPart(file) || RollingEventLogFilesWriter.isAppStatusFile(file);
  }

  private static boolean isPart(FileStatus file) {
    return file.isFile() && file.getPath().getName().matches("events_\\d+_.*");
  }

  /** A compacted file replaces those up to its own index, which may not be deleted yet. */
  private static LogFiles rolled(String name, FileSystem fileSystem, List<Path> files) {
    List<Path> parts = new ArrayList<>();
    files.stream()
        .sorted(
            Comparator.comparing(LogFinder::index).thenComparing(EventLogFileWriter::isCompacted))
        .forEach(
            part -> {
              if (EventLogFileWriter.isCompacted(part)) {
                parts.clear();
              }
              parts.add(part);
            });
    boolean whole =
        parts.isEmpty()
            || (index(parts.get(parts.size() - 1)) == parts.size()
                && !EventLogFileWriter.isCompacted(parts.get(0)));
    return new LogFiles(name, fileSystem, parts, whole);
  }

  private static String application(Path part) {
    return part.getName().replaceFirst("events_\\d+_([^.]*).*", "$1");
  }

  private static long index(Path part) {
    return RollingEventLogFilesWriter.getEventLogFileIndex(part.getName());
  }

  private Path unzip(FileSystem fileSystem, Path zip) throws IOException {
    File folder = Files.createTempDirectory("faro-advise").toFile();
    unzipped.add(folder);
    try (InputStream archive = fileSystem.open(zip)) {
      FileUtil.unZip(archive, folder);
    }
    return local(folder);
  }

  private static Path local(File file) {
    return new Path(file.getAbsoluteFile().toURI());
  }

  @Override
  public void close() {
    unzipped.forEach(FileUtils::deleteQuietly);
  }
}
