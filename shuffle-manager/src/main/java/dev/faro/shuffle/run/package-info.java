/** Internal. A map's pieces, indexed by partition, and leases on them. */
package dev.faro.shuffle.run;
