# Neo4j and the app. Put NEO4J_PASSWORD and MARKERGRAPH_PASSWORD in a file called .env first;
# docs/server.md has the steps.
services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD (8 characters or more) in .env}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_memory_heap_max__size: 2G
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: ["CMD-SHELL", "cypher-shell -u neo4j -p \"$${NEO4J_AUTH#neo4j/}\" 'RETURN 1'"]
      interval: 10s
      timeout: 20s
      retries: 12
      start_period: 20s
    restart: unless-stopped

  app:
    build: .
    init: true
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD (8 characters or more) in .env}
      MARKERGRAPH_PASSWORD: ${MARKERGRAPH_PASSWORD:?Set MARKERGRAPH_PASSWORD (8 characters or more) in .env}
      MARKERGRAPH_HOSTS: ${MARKERGRAPH_HOSTS:-}
    ports:
      - 127.0.0.1:8050:8050
    volumes:
      - workspace:/home/markergraph/markergraph-workspace
      - ${STUDIES:-./studies}:/home/markergraph/studies:ro
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8050/health')"]
      interval: 15s
      timeout: 10s
      retries: 4
      start_period: 30s
    restart: unless-stopped

volumes:
  graph:
  workspace:
