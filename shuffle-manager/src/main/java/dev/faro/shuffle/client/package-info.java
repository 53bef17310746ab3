/** Internal. The reducer's side of a fetch: scheduling, verification and failover. */
package dev.faro.shuffle.client;
