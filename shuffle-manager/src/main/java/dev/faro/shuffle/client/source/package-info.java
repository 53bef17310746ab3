/** Internal. One {@link dev.faro.shuffle.client.BlockSource} for each route. */
package dev.faro.shuffle.client.source;
