/** Internal. Pulls bytes from a peer's registered memory: one request, one offer, many gets. */
package dev.faro.transport;
