# Elasticsearch, a nightly PubMed update and the search page. See docs/servers.md for the settings.
name: picodex

x-picodex: &picodex
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    elasticsearch:
      condition: service_healthy

x-index: &index
  PICODEX_INDEX: http://elasticsearch:9200/trials
  PICODEX_USERNAME: elastic
  PICODEX_PASSWORD: ${ELASTIC_PASSWORD:?Set ELASTIC_PASSWORD in docker/.env}
  # The password crosses only this project's own Docker network.
  PICODEX_ALLOW_HTTP: "1"

services:
  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:${ELASTIC_VERSION:-9.1.5}
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?Set ELASTIC_PASSWORD in docker/.env}
      ES_JAVA_OPTS: -Xms${ELASTIC_HEAP:-2g} -Xmx${ELASTIC_HEAP:-2g}
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      test:
        - CMD-SHELL
        - curl -fs -u "elastic:$$ELASTIC_PASSWORD" "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"
      interval: 10s
      timeout: 10s
      retries: 30
      start_period: 60s

  indexer:
    <<: *picodex
    entrypoint: [nightly]
    command: picodex sync pubmed ${SYNC_OPTIONS:?Set SYNC_OPTIONS in docker/.env, to --everything or to --query and a search}
    environment:
      <<: *index
      PICODEX_SHARDS: ${PICODEX_SHARDS:-1}
      NIGHTLY_AT: ${NIGHTLY_AT:-03:00}
      NCBI_API_KEY: ${NCBI_API_KEY:-}
      NCBI_EMAIL: ${NCBI_EMAIL:-}
    volumes:
      - indexer:/data

  # It restarts until the indexer has made the index.
  web:
    <<: *picodex
    command: serve --host 0.0.0.0 --port 8000
    environment:
      <<: *index
      PICODEX_TOKEN: ${PICODEX_TOKEN:?Set PICODEX_TOKEN, of 16 characters or more, in docker/.env}
      PICODEX_ALLOW_HOST: ${PICODEX_ALLOW_HOST:-}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - web:/data

volumes:
  elasticsearch:
  indexer:
  web:
