package dev.faro.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;

/** Reads pages from the servers that a test has started. */
public final class Http {
  private Http() {}

  public static String get(String address) {
    try {
      return IOUtils.toString(URI.create(address), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** For a server that may not listen yet. */
  static String getOrEmpty(String address) {
    try {
      return get(address);
    } catch (UncheckedIOException notYet) {
      return "";
    }
  }

  /** Returns the rows of one of the Faro tab's tables, each with bars between its cells. */
  public static List<String> rows(String document, String table) {
    Matcher body =
        Pattern.compile("(?s)id=\"faro-" + table + "\".*?<tbody>(.*?)</tbody>").matcher(document);
    return !body.find()
        ? List.of()
        : body.group(1)
            .strip()
            .lines()
            .map(row -> row.replace("</td><td", "|<td").replaceAll("<[^>]*>", ""))
            .toList();
  }

  public static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
