<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-spark-home</artifactId>
    <version>0.2.0</version>
    <relativePath>../spark-home/pom.xml</relativePath>
  </parent>

  <artifactId>faro-spark-4.0</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <!-- The newest 4.0 that RAPIDS supports; its tests run here too. -->
      <version>4.0.4</version>
    </dependency>
  </dependencies>
</project>
