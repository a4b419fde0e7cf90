# Redis, two controllers, two workers and Prometheus. See docs/install.md.
name: mosa

x-mosa: &mosa
  build:
    context: ../..
    dockerfile: infra/docker/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    MOSA_REDIS: redis://:${REDIS_PASSWORD:?set it to letters and digits}@redis:6379
  depends_on:
    redis:
      condition: service_healthy

x-controller: &controller
  <<: *mosa
  command: [controller, --tls-name, "controller-1,controller-2,${PUBLIC_NAME:-localhost}"]
  # One directory for both, since they need the same keys.
  volumes: [data:/data]
  ulimits:
    nofile: 65536
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - >-
        https.get("https://localhost:8470/readyz", { ca: fs.readFileSync("/data/authority.crt") },
        (answer) => process.exit(answer.statusCode === 200 ? 0 : 1))
    interval: 5s
    start_period: 30s

services:
  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [--appendonly, "yes", --appendfsync, always, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 1m

  controller-1:
    <<: *controller
    ports: ["8470:8470"]

  controller-2:
    <<: *controller
    ports: ["8471:8470"]
    depends_on:
      controller-1:
        condition: service_healthy

  worker:
    <<: *mosa
    command: [worker, --metrics-listen, "0.0.0.0:8471"]
    deploy:
      replicas: 2

  # Gives Prometheus a token of its own and the authority's certificate, and none of the keys.
  prometheus-access:
    <<: *mosa
    restart: "no"
    user: root
    entrypoint: [sh, /prometheus-access.sh, "https://controller-1:8470", /data, /access]
    volumes: [data:/data:ro, access:/access, ./prometheus-access.sh:/prometheus-access.sh:ro]
    depends_on:
      controller-1:
        condition: service_healthy

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - access:/access:ro
      - prometheus:/prometheus
    depends_on:
      prometheus-access:
        condition: service_completed_successfully

volumes:
  access:
  data:
  prometheus:
  redis:
