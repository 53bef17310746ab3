/** Internal. Runs queries on the sort shuffle and on Faro, and compares the results. */
package dev.faro.tools.demo;
