<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>faro-memory</artifactId>
  <description>Host, device and managed slabs, and the pools that share them out.</description>

  <properties>
    <!-- Users get this module's classes in faro-shuffle. -->
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <!-- Hadoop 3.3 and 3.4 put this version on the class path, so Faro compiles against it.
           The jar holds a newer one, which shuffle-manager/pom.xml names. -->
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
      <version>5.2.0</version>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda</artifactId>
      <version>${jcuda.version}</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda-natives</artifactId>
      <version>${jcuda.version}</version>
      <classifier>linux-x86_64</classifier>
    </dependency>
  </dependencies>
</project>
