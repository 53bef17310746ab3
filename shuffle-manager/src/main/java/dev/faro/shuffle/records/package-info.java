/** Internal. The shuffle writer and reader, which turn records into frames and back. */
package dev.faro.shuffle.records;
