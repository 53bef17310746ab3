/** Internal. The bytes of a map's device blocks, and leases on them. */
package dev.faro.shuffle.body;
