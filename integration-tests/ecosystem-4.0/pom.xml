<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-ecosystem-3.5</artifactId>
    <version>0.2.0</version>
    <relativePath>../ecosystem-3.5/pom.xml</relativePath>
  </parent>

  <artifactId>faro-ecosystem-4.0</artifactId>
  <packaging>pom</packaging>

  <properties>
    <spark.line>4.0</spark.line>
    <spark.version>4.0.1</spark.version>
    <scala.version>2.13</scala.version>
    <delta.version>4.0.1</delta.version>
  </properties>
</project>
