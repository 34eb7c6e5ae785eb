<?xml version="1.0" encoding="UTF-8"?>
<!-- Run `scripts/package java` in hblite's checkout once, and then `mvn test` here. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>sessions</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>8</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-client</artifactId>
      <version>2.6.4-hadoop3</version>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.13.4</version>
      <scope>test</scope>
    </dependency>
    <!-- For SessionsTest. -->
    <dependency>
      <groupId>hblite</groupId>
      <artifactId>hblite-junit</artifactId>
      <version>0.1.0</version>
      <scope>test</scope>
    </dependency>
    <!-- For MiniClusterTest, in place of org.apache.hbase:hbase-testing-util. -->
    <dependency>
      <groupId>hblite</groupId>
      <artifactId>hblite-testing-util</artifactId>
      <version>0.1.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.2</version>
      </plugin>
    </plugins>
  </build>
</project>
