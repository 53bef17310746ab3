/** Internal. Reads a peer's registered memory: one request, one response, and many gets. */
package dev.faro.transport;
