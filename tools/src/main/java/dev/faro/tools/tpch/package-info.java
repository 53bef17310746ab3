/** Internal. TPC-H's tables and queries for Spark. */
package dev.faro.tools.tpch;
