<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>faro-transport</artifactId>
  <description>UCX: loading it, one worker, peers, messages and gets.</description>

  <dependencies>
    <dependency>
      <groupId>dev.faro</groupId>
      <artifactId>faro-memory</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.openucx</groupId>
      <artifactId>jucx</artifactId>
      <version>1.18.1</version>
    </dependency>
    <!-- Spark's own. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.7</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
