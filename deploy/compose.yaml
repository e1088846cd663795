# Three nodes of a game, with PostgreSQL and NATS, on one machine. Put it beside the game's Dockerfile, and run
#
#   POSTGRES_PASSWORD=... ADMIN_TOKEN=... docker compose up --build
#
# HOST is the name by which players reach the machine. This file has been validated, but never run.
x-node: &node
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_started }

x-environment: &environment
  ORRERY_POSTGRES: postgres://orrery@postgres/game
  PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
  ORRERY_NATS: nats://nats:4222
  ORRERY_ADMIN_TOKEN: ${ADMIN_TOKEN:?choose a token of 16 or more characters}

services:
  node1:
    <<: *node
    ports: ["7771:7777/tcp", "7771:7777/udp"]
    environment:
      <<: *environment
      ORRERY_ADVERTISE: http://${HOST:-localhost}:7771

  node2:
    <<: *node
    ports: ["7772:7777/tcp", "7772:7777/udp"]
    environment:
      <<: *environment
      ORRERY_ADVERTISE: http://${HOST:-localhost}:7772

  node3:
    <<: *node
    ports: ["7773:7777/tcp", "7773:7777/udp"]
    environment:
      <<: *environment
      ORRERY_ADVERTISE: http://${HOST:-localhost}:7773

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: orrery
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
      POSTGRES_DB: game
    volumes: ["saves:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "orrery", "-d", "game"]
      interval: 2s
      retries: 30

  nats:
    image: nats:2
    restart: unless-stopped

volumes:
  saves:
