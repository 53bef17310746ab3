/** Internal. A reduce task's side: from locations to records. */
package dev.faro.shuffle.read;
