<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- The network namespace is private, so the default ports are free. -->
  <property name="yarn.minicluster.fixed.ports" value="true"/>
  <property name="yarn.minicluster.use-rpc" value="true"/>
  <property name="yarn.resourcemanager.hostname" value="127.0.0.1"/>
  <property name="yarn.nodemanager.hostname" value="127.0.0.1"/>

  <!-- Room for the executors of conf/yarn.conf, and no rounding that would add to an overhead. -->
  <property name="yarn.minicluster.yarn.nodemanager.resource.memory-mb" value="65536"/>
  <property name="yarn.scheduler.maximum-allocation-mb" value="16384"/>
  <property name="yarn.scheduler.minimum-allocation-mb" value="128"/>
  <property name="yarn.scheduler.capacity.root.queues" value="default"/>
  <property name="yarn.scheduler.capacity.root.default.capacity" value="100"/>

  <!-- Without the first of these, the mini cluster turns the memory checks off. -->
  <property name="yarn.minicluster.control-resource-monitoring" value="true"/>
  <property name="yarn.nodemanager.pmem-check-enabled" value="true"/>
  <property name="yarn.nodemanager.container-monitor.interval-ms" value="500"/>

  <!-- Otherwise Hadoop 3.3.4 leaves the limit to cgroups, which are not in use, and kills nothing. -->
  <property name="yarn.nodemanager.resource.memory.enforced" value="false"/>

  <!-- A small JVM reserves more address space than this check allows. -->
  <property name="yarn.nodemanager.vmem-check-enabled" value="false"/>

  <!-- Spark's shuffle service. -->
  <property name="yarn.nodemanager.aux-services" value="spark_shuffle"/>
  <property name="yarn.nodemanager.aux-services.spark_shuffle.class" value="org.apache.spark.network.yarn.YarnShuffleService"/>

  <!-- By default, a disk that is 90% full takes the node out of service. -->
  <property name="yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage" value="100"/>
</configuration>
