<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>faro-transport</artifactId>
  <description>UCX: loading it, one worker, peers, messages and gets.</description>

  <properties>
    <!-- Users get this module's classes in faro-shuffle. -->
    <maven.install.skip>true</maven.install.skip>
    <!-- A UCX installation to bundle, in place of conda-forge's. -->
    <ucx.prefix></ucx.prefix>
    <!-- Whether a build that finds no UCX to bundle fails. -->
    <ucx.required>false</ucx.required>
  </properties>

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
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>bundle-ucx</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>bash</executable>
              <!-- A relative ucx.prefix means what it meant on the command line. -->
              <workingDirectory>${session.executionRootDirectory}</workingDirectory>
              <arguments>
                <argument>${project.basedir}/src/build/bundle-ucx.sh</argument>
                <argument>${project.build.directory}</argument>
                <argument>${ucx.required}</argument>
                <argument>${ucx.prefix}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
