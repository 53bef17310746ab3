<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.faro</groupId>
    <artifactId>faro-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>faro-shuffle</artifactId>
  <description>The shuffle manager, and the one jar that holds all of Faro.</description>

  <dependencies>
    <dependency>
      <groupId>dev.faro</groupId>
      <artifactId>faro-transport</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.faro</groupId>
      <artifactId>faro-rapids</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <!-- The version that the jar holds. The modules that call JNA compile against an older one. -->
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
      <version>5.18.1</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- Spark 3.5's UI takes the one servlet API, and Spark 4's the other. -->
    <dependency>
      <groupId>javax.servlet</groupId>
      <artifactId>javax.servlet-api</artifactId>
      <version>4.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>jakarta.servlet</groupId>
      <artifactId>jakarta.servlet-api</artifactId>
      <version>5.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>faro-shuffle</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Else a second build would shade the shaded jar. -->
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <dependencyReducedPomLocation>${project.build.directory}/reduced-pom.xml</dependencyReducedPomLocation>
              <!-- Nothing is relocated: JNA, jucx and JCuda find their classes by name from native code. -->
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>net.java.dev.jna:jna</artifact>
                  <includes>
                    <include>com/sun/jna/**/*.class</include>
                    <include>com/sun/jna/linux-x86-64/*</include>
                  </includes>
                </filter>
                <filter>
                  <artifact>org.openucx:jucx</artifact>
                  <excludes>
                    <exclude>org/openucx/jucx/examples/**</exclude>
                    <!-- The transport module has its own. -->
                    <exclude>org/openucx/jucx/NativeLibs.class</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>org.jcuda:jcuda</artifact>
                  <includes>
                    <include>jcuda/*.class</include>
                    <include>jcuda/driver/*.class</include>
                    <!-- The driver's handles have constructors that take these. -->
                    <include>jcuda/runtime/cudaArray.class</include>
                    <include>jcuda/runtime/cudaEvent_t.class</include>
                    <include>jcuda/runtime/cudaGraphicsResource.class</include>
                    <include>jcuda/runtime/cudaStream_t.class</include>
                  </includes>
                  <excludes>
                    <!-- The memory module has its own. -->
                    <exclude>jcuda/LibUtilsCuda.class</exclude>
                  </excludes>
                </filter>
                <filter>
                  <artifact>org.jcuda:jcuda-natives</artifact>
                  <includes>
                    <include>lib/libJCudaDriver-*</include>
                  </includes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>dev.faro.shuffle.cli.Main</mainClass>
                  <manifestEntries>
                    <Implementation-Title>Faro</Implementation-Title>
                    <Implementation-Version>${project.version}</Implementation-Version>
                  </manifestEntries>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/LICENSE</resource>
                  <file>${project.basedir}/../LICENSE</file>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/NOTICE</resource>
                  <file>${project.basedir}/../NOTICE</file>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- bin/launch.sh leaves these jars out, so that a first demo need not fetch their plugins. -->
      <id>sources-and-javadoc</id>
      <activation>
        <property>
          <name>!faro.jarOnly</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.3.1</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
                <configuration>
                  <excludeResources>true</excludeResources>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
                <configuration>
                  <!-- The types in public-surface.txt. -->
                  <sourceFileIncludes>
                    <include>dev/faro/shuffle/FaroShuffleManager.java</include>
                    <include>dev/faro/shuffle/package-info.java</include>
                    <include>dev/faro/shuffle/device/DeviceAllocator.java</include>
                    <include>dev/faro/shuffle/device/DeviceBlock.java</include>
                    <include>dev/faro/shuffle/device/DeviceBlockSerializer.java</include>
                    <include>dev/faro/shuffle/device/DeviceShuffle.java</include>
                    <include>dev/faro/shuffle/device/package-info.java</include>
                  </sourceFileIncludes>
                  <windowtitle>Faro ${project.version}</windowtitle>
                  <doctitle>Faro ${project.version}</doctitle>
                  <bottom>Faro is licensed under Apache-2.0.</bottom>
                  <doclint>all,-missing</doclint>
                  <locale>en</locale>
                  <quiet>true</quiet>
                  <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
