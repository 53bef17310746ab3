/**
 * Internal. Turns the exchanges of the RAPIDS Accelerator into shuffles of device blocks.
 *
 * <p>These classes are compiled against stubs of the RAPIDS members that they use, and are loaded
 * beside RAPIDS' own classes only after {@code RapidsPlugin} has checked that each of them links.
 */
package dev.faro.rapids;
