/** Internal. Host, device and managed slabs behind one interface, and the pools that share them. */
package dev.faro.memory;
