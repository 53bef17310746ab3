<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-yarn-3.5</artifactId>
    <version>0.2.0</version>
    <relativePath>../yarn-3.5/pom.xml</relativePath>
  </parent>

  <artifactId>faro-yarn-4.3</artifactId>
  <packaging>pom</packaging>

  <properties>
    <spark.version>4.3.0</spark.version>
    <scala.version>2.13</scala.version>
  </properties>
</project>
