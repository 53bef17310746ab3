/** Internal. Holds map output in memory and on disk, indexes it, leases it and spills it. */
package dev.faro.shuffle.storage;
