/** Internal. This executor's map output, in memory and on disk. */
package dev.faro.shuffle.store;
