/** Internal. Times workloads on the sort shuffle and on Faro. */
package dev.faro.tools.bench;
