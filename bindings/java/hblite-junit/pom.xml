<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>hblite</groupId>
    <artifactId>hblite-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>hblite-junit</artifactId>
  <description>hblite as a test double for HBase: a JUnit 5 extension and a JUnit 4 rule</description>

  <dependencies>
    <dependency>
      <groupId>com.eclipsesource.minimal-json</groupId>
      <artifactId>minimal-json</artifactId>
      <version>0.9.5</version>
    </dependency>
    <!-- The user brings these, in any release. Only what all clients from 1.4 have may be called. -->
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-client</artifactId>
      <version>${hbase.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <version>5.13.4</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>../../../build/release/standalone</directory>
        <targetPath>hblite/junit/${os.name}-${os.arch}</targetPath>
      </resource>
    </resources>
  </build>
</project>
