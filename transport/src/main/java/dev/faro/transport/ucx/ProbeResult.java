package dev.faro.transport.ucx;

/**
 * What UCX reported about one get.
 *
 * @param emulated whether the server's CPU sends the bytes in messages over that link
 */
public record ProbeResult(Link link, boolean emulated) {
  public static final ProbeResult NOTHING = new ProbeResult(Link.OTHER, true);

  static ProbeResult inDescription(String description) {
    return new ProbeResult(Link.inDescription(description), description.contains("emulation"));
  }
}
