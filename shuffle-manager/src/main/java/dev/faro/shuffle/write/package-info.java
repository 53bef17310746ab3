/** Internal. A map task's side: from records to pieces. */
package dev.faro.shuffle.write;
