# `docker compose up --build --detach`. docs/guides/service/deployment.md has the rest.
name: photofinish

x-server-image: &server-image
  image: photofinish-server
  pull_policy: never

x-runner: &runner
  image: photofinish-runner
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    server:
      condition: service_healthy
  environment:
    PHOTOFINISH_URL: http://server:8080
    PHOTOFINISH_TOKEN_FILE: /secrets/runner/token
  # These let bubblewrap make its namespaces and mounts. It drops them before any job runs, and adds a seccomp filter.
  cap_add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE]
  security_opt:
    - seccomp=unconfined
    # Docker cannot start a container under a profile that the host has not loaded, so none is named by default.
    - apparmor=${RUNNER_APPARMOR_PROFILE:-unconfined}
  networks: [outer]

services:
  secrets:
    <<: *server-image
    build: {context: ., dockerfile: deploy/Dockerfile, target: server}
    user: root
    entrypoint: [make-secrets, /secrets]
    network_mode: none
    volumes:
      - database-secrets:/secrets/database
      - runner-secrets:/secrets/runner

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    depends_on:
      secrets:
        condition: service_completed_successfully
    environment:
      POSTGRES_USER: photofinish
      POSTGRES_PASSWORD_FILE: /secrets/database/password
      POSTGRES_INITDB_ARGS: --data-checksums
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=photofinish]
      interval: 5s
      start_period: 2m
    networks: [database]
    volumes:
      - database-secrets:/secrets/database:ro
      - postgres:/var/lib/postgresql/data

  server:
    <<: *server-image
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    env_file:
      - {path: .env, required: false}
    environment:
      DATABASE_URL_FILE: /secrets/database/url
      PHOTOFINISH_RUNNER_TOKEN_FILE: /secrets/runner/token
    ports: ["127.0.0.1:8080:8080"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    networks: [database, outer]
    volumes:
      - database-secrets:/secrets/database:ro
      - runner-secrets:/secrets/runner:ro
      - server:/var/lib/photofinish

  runner:
    <<: *runner
    build: {context: ., dockerfile: deploy/Dockerfile, target: runner}
    command: [runner, --name, compose]
    volumes:
      - runner-secrets:/secrets/runner:ro
      - runner:/var/cache/photofinish

  gpu-runner:
    <<: *runner
    profiles: [gpu]
    command: [runner, --name, compose-gpu, --only-for, gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    volumes:
      - runner-secrets:/secrets/runner:ro
      - gpu-runner:/var/cache/photofinish

  tls:
    image: caddy:2
    profiles: [tls]
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${PHOTOFINISH_PUBLIC_URL:-https://localhost}", --to, "server:8080"]
    ports: ["80:80", "443:443"]
    networks: [outer]
    volumes:
      - certificates:/data

networks:
  # A job's set-up has the runner's network, which is not this one.
  database:
    internal: true
  outer:

volumes:
  certificates:
  database-secrets:
  gpu-runner:
  postgres:
  runner:
  runner-secrets:
  server:
