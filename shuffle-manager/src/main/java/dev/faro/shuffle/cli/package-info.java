/** The commands of {@code java -jar faro-shuffle.jar}, which start without Spark. Internal. */
package dev.faro.shuffle.cli;
