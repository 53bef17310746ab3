package dev.faro.transport.ucx;

/**
 * What UCX said of one get.
 *
 * @param emulated whether the owner's CPU sends the bytes in messages over that link
 */
public record Sighting(Link link, boolean emulated) {
  public static final Sighting NOTHING = new Sighting(Link.OTHER, true);

  static Sighting inDescription(String description) {
    return new Sighting(Link.inDescription(description), description.contains("emulation"));
  }
}
