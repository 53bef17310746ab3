<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-spark-home</artifactId>
    <version>0.2.0</version>
    <relativePath>../spark-home/pom.xml</relativePath>
  </parent>

  <artifactId>faro-ecosystem-3.5</artifactId>
  <packaging>pom</packaging>
  <description>Lays out a Spark with MLlib, Spark Connect, Delta and Iceberg. Other releases override the versions.</description>

  <properties>
    <spark.line>3.5</spark.line>
    <spark.version>3.5.7</spark.version>
    <scala.version>2.12</scala.version>
    <delta.version>3.3.2</delta.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.version}</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-mllib_${scala.version}</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-connect_${scala.version}</artifactId>
      <version>${spark.version}</version>
      <exclusions>
        <!-- This jar holds the server, the gRPC client, and a shaded copy of what they need beyond Spark. -->
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.delta</groupId>
      <artifactId>delta-spark_${scala.version}</artifactId>
      <version>${delta.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-spark-runtime-${spark.line}_${scala.version}</artifactId>
      <version>1.10.1</version>
    </dependency>
  </dependencies>
</project>
