/** Internal. The owner's side of both routes. */
package dev.faro.shuffle.serve;
