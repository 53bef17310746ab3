package dev.faro.it.yarn;

import java.io.Serializable;

/**
 * What the NodeManager knows of one container.
 *
 * @param exitStatus the process's exit code, or one of YARN's {@code ContainerExitStatus} values
 * @param peakMib the most physical memory that the NodeManager's monitor has measured
 */
record ContainerSummary(
    String id,
    boolean isApplicationMaster,
    boolean isComplete,
    int exitStatus,
    String diagnostics,
    long limitMib,
    long peakMib)
    implements Serializable {}
