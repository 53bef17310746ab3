<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-spark-home</artifactId>
    <version>0.2.0</version>
    <relativePath>../spark-home/pom.xml</relativePath>
  </parent>

  <artifactId>faro-spark-3.5</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>${spark.version}</version>
    </dependency>
  </dependencies>
</project>
