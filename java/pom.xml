<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.ndfuse</groupId>
  <artifactId>ndfuse</artifactId>
  <version>0.1.0</version>
  <name>ndfuse</name>
  <description>N-dimensional arrays whose operations run as fused, vectorised, threaded passes</description>
  <licenses>
    <license><name>Apache-2.0</name></license>
  </licenses>

  <properties>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- The CMake build, which has the generated sources and the native library. -->
    <ndfuse.build>${project.basedir}/../build/release</ndfuse.build>
    <ndfuse.target>${ndfuse.build}/java/target</ndfuse.target>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${ndfuse.target}</directory>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <version>3.6.1</version>
        <executions>
          <execution>
            <goals><goal>add-source</goal></goals>
            <configuration>
              <sources><source>${ndfuse.build}/generated/java</source></sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <failOnWarning>true</failOnWarning>
          <compilerArgs>
            <!-- A scope is opened for its effect, and its variable is seldom used. -->
            <arg>-Xlint:all,-try,-options</arg>
            <!-- Linking the usual kind of concatenation would slow the first array. -->
            <arg>-XDstringConcat=inline</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <argLine>-Xmx2g -Dndfuse.library=${ndfuse.build}/java/native/libndfuse_jni.so</argLine>
          <!-- Unlike the jars' libraries, the build's need the libstdc++ of their compiler. -->
          <environmentVariables>
            <LD_PRELOAD>${env.CMAKE_PREFIX_PATH}/lib/libstdc++.so.6</LD_PRELOAD>
          </environmentVariables>
          <failIfNoTests>true</failIfNoTests>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <archive>
            <manifestEntries><Automatic-Module-Name>org.ndfuse</Automatic-Module-Name></manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.11.2</version>
        <configuration>
          <doclint>all,-missing</doclint>
          <quiet>true</quiet>
          <detectJavaApiLink>false</detectJavaApiLink>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>checkstyle.xml</configLocation>
          <consoleOutput>true</consoleOutput>
          <sourceDirectories>
            <directory>src</directory>
            <directory>../examples</directory>
            <directory>../bench</directory>
            <directory>../tests/nd4j/src</directory>
          </sourceDirectories>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
