/** Internal. The wrapper around jucx: one worker and its thread, endpoints and registrations. */
package dev.faro.transport.ucx;
