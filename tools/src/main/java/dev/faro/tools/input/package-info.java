/** Internal. Turns a user's CSV or Parquet file into a table. */
package dev.faro.tools.input;
