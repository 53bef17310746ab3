<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>faro-rapids</artifactId>
  <description>Keeps the exchanges of the RAPIDS Accelerator on the GPU. It is packed inside Faro's one jar.</description>

  <properties>
    <errorprone>-Xplugin:ErrorProne -XepExcludedPaths:.*/(src/stubs|shuffle-manager/src)/.*</errorprone>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.faro</groupId>
      <artifactId>faro-transport</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- In a folder of the jar, these classes stay hidden from class loaders that cannot see RAPIDS'. -->
    <outputDirectory>${project.build.directory}/packed/faro-rapids</outputDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <!--
                javac reads two source trees for their signatures, and writes no class of theirs:
                stubs in place of RAPIDS' 1 GB jar, and the shuffle manager, which is built later
                because its jar holds this module.
              -->
              <compilerArgs combine.children="append">
                <arg>-implicit:none</arg>
                <arg>-sourcepath</arg>
                <arg>${project.basedir}/src/stubs/java${path.separator}${project.basedir}/../shuffle-manager/src/main/java</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <classesDirectory>${project.build.directory}/packed</classesDirectory>
        </configuration>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <includes>
              <include>src/*/java/**/*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
