/** Internal. This executor's shuffles, from a map's first byte until it is dropped. */
package dev.faro.shuffle.store;
