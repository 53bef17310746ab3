/** The commands of {@code java -jar faro-shuffle.jar}, which run without Spark. Internal. */
package dev.faro.shuffle.cli;
