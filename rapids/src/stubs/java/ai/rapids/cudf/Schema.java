package ai.rapids.cudf;

public abstract class Schema {}
