package dev.faro.it.rdma;

import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Run;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * What one job in the guest did.
 *
 * @param run has the digest of all that was read, by the executor that read it
 * @param packets how many packets the two cards received meanwhile, by their own counters
 * @param newest the id of the executor that started last
 * @param warnings all of Faro's warnings so far, by live executor
 * @param ucxErrors how many error lines UCX has written so far, by live executor
 */
record Outcome(
    Run<Map<String, Digest>> run,
    long packets,
    String newest,
    Map<String, List<String>> warnings,
    Map<String, Long> ucxErrors)
    implements Serializable {}
