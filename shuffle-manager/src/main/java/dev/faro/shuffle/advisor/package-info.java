/** The {@code advise} command: what Faro would do for a job, from its event log. Internal. */
package dev.faro.shuffle.advisor;
