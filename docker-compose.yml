# `docker compose up`, and open the sign-in link that the site prints. docs/server.md has the settings.

x-epigraph: &epigraph
  build: .
  init: true
  restart: unless-stopped
  env_file: [{path: .env, required: false}]
  environment:
    DATABASE_URL: postgresql://epigraph@postgres/epigraph
    PGPASSFILE: /secrets/pgpass
    REDIS_URL: redis://redis:6379/0
    # To a container, a proxy on its host speaks from one of Docker's networks.
    EPIGRAPH_PROXIES: ${EPIGRAPH_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    EPIGRAPH_ALIVE_FILE: /tmp/alive
  volumes: ["data:/data", "secrets:/secrets:ro"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  site:
    <<: *epigraph
    command: [epigraph, serve, --no-worker, --demo, --host, 0.0.0.0, --port, "8000"]
    ports: ["${EPIGRAPH_LISTEN:-127.0.0.1:8000}:8000"]
    networks: [outside, inside]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      start_period: 120s

  worker:
    <<: *epigraph
    command: [epigraph, worker]
    networks: [inside]
    healthcheck:
      test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
      interval: 30s
      start_period: 120s

  # Makes a random database password on the first start, so that there is no default one.
  password:
    image: postgres:17
    network_mode: none
    volumes: ["secrets:/secrets"]
    entrypoint: [sh, -euc]
    command:
      - |
        cd /secrets
        umask 077
        test -s password || head -c 32 /dev/urandom | base64 > password
        echo "*:*:*:*:$$(cat password)" > pgpass
        chown postgres password
        chown 10001 pgpass

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: epigraph
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes: ["database:/var/lib/postgresql/data", "secrets:/secrets:ro"]
    networks: [inside]
    depends_on:
      password: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, epigraph]
      interval: 5s
      start_period: 60s

  # It holds nothing that matters: the database is the record of every job.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    networks: [inside]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

networks:
  outside:
  inside: {internal: true}

volumes:
  data:
  database:
  secrets:
