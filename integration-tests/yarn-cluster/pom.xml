<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-spark-home</artifactId>
    <version>0.2.0</version>
    <relativePath>../spark-home/pom.xml</relativePath>
  </parent>

  <artifactId>faro-yarn-cluster</artifactId>
  <packaging>pom</packaging>
  <description>Lays out the class path of YARN's daemons, with one shuffle service for all Spark releases.</description>

  <properties>
    <spark.version>3.5.5</spark.version>
  </properties>

  <dependencies>
    <dependency>
      <!-- For what the shuffle service needs, which its POM does not list, and for Log4j. -->
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.12</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-minicluster</artifactId>
      <version>3.3.4</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-network-yarn_2.12</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <!-- The ResourceManager needs it, and the mini cluster's jar leaves it out. -->
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <version>1.82</version>
    </dependency>
    <dependency>
      <!-- The daemons' web applications need JAXB, which the JDK no longer has. -->
      <groupId>org.glassfish.jaxb</groupId>
      <artifactId>jaxb-runtime</artifactId>
      <version>2.3.9</version>
    </dependency>
    <dependency>
      <!-- Hadoop's older version does not find Spark's Log4j, and the daemons would log nothing. -->
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.7</version>
    </dependency>
  </dependencies>
</project>
