<?xml version="1.0" encoding="UTF-8"?>
<!-- scripts/package builds these, once it has linked the command that hblite-junit carries. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hblite</groupId>
  <artifactId>hblite-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <licenses>
    <license><name>Apache-2.0</name></license>
  </licenses>

  <modules>
    <module>hblite-junit</module>
    <module>hblite-testing-util</module>
  </modules>

  <properties>
    <hbase.version>2.6.4-hadoop3</hbase.version>
    <maven.compiler.release>8</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <!-- hblite-junit has its own resources, in which NOTICES.txt starts with the licence. -->
    <resources>
      <resource>
        <directory>../../..</directory>
        <includes><include>LICENSE</include></includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <proc>none</proc>
          <compilerArgs>
            <arg>-Xlint:all,-path,-classfile,-options</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <!-- Inflating the command would take ten times as long as starting it. -->
          <archive><compress>false</compress></archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
