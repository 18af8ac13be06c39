<!-- The Neo4j server that the tests start: mvn dependency:copy-dependencies -DoutputDirectory=DIR -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>markergraph</groupId>
  <artifactId>test-server</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>5.26.30</version>
    </dependency>
  </dependencies>
</project>
