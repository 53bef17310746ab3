<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-spark-home</artifactId>
    <version>0.2.0</version>
    <relativePath>../spark-home/pom.xml</relativePath>
  </parent>

  <artifactId>faro-yarn-3.5</artifactId>
  <packaging>pom</packaging>
  <description>Lays out a Spark that can submit to YARN. Other releases override the versions.</description>

  <properties>
    <spark.version>3.5.9</spark.version>
    <scala.version>2.12</scala.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.version}</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-yarn_${scala.version}</artifactId>
      <version>${spark.version}</version>
    </dependency>
  </dependencies>
</project>
