/** Long runs: random faults, a soak, and shuffles far larger than the pool. */
package dev.faro.it.chaos;
