# Written by `psimesh compose`, which also writes other shapes. See docs/clusters.md.
#
#   docker compose up                                  the results land in ./runs
#   PSIMESH_SCENARIO=./mine.yaml docker compose up     another scenario, with its files
#   docker compose down                                forget that run; until then `up` only finishes it
#   PSIMESH_RESUME=runs/latest docker compose up       finish an earlier run
#   docker compose exec coordinator psimesh status     also logs, fault, observe, pause and stop

x-role: &role
  image: ${PSIMESH_IMAGE:-psimesh:local}
  pull_policy: never
  restart: "on-failure:5" # after a crash; `docker compose kill` keeps a container down
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &environment
    NATS_URL: broker:4222
    PSIMESH_LOG_FORMAT: ${PSIMESH_LOG_FORMAT:-text}
  healthcheck:
    test: [CMD, psimesh, health, "127.0.0.1:7374"]
    interval: 12s # longer with more containers, since each check starts a process
    timeout: 15s

x-host: &host
  <<: *role
  volumes: ["agent:/credentials/agent:ro"]
  depends_on: &brokers [broker]

services:
  broker:
    <<: *role
    build:
      context: "."
      args: {BUILDER: "${PSIMESH_BUILDER:-golang:1.26}"}
    pull_policy: build
    command: >-
      broker --listen=0.0.0.0:4222 --credentials=/credentials --until=default --health=:7374
    volumes: # each role is handed its own password, and no other
      - broker:/credentials
      - coordinator:/credentials/coordinator
      - agent:/credentials/agent
      - observer:/credentials/observer

  coordinator:
    <<: *role
    command:
      - coordinator
      - "${PSIMESH_SCENARIO:-./tour}"
      - --resume=${PSIMESH_RESUME:-}
      - --hosts=3
      - --host-timeout=${PSIMESH_HOST_TIMEOUT:-1m}
      - --linger=20s
      - --password-file=/credentials/coordinator/password
      - --page=0.0.0.0:7373
      - --page-url=http://127.0.0.1:${PSIMESH_PAGE_PORT:-7373}
      - --health=:7374
    environment:
      <<: *environment
      PSIMESH_IN_COMPOSE: "1"
    # It starts as root only to become the owner of ./runs.
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE, SETGID, SETUID]
    # SELinux would deny it your folder, and the alternative, :z, would relabel that.
    security_opt: &unlabelled ["no-new-privileges:true", "label=disable"]
    volumes:
      - coordinator:/credentials/coordinator:ro
      - ./runs:/work/runs
      - files:/files:ro
    ports: ["127.0.0.1:${PSIMESH_PAGE_PORT:-7373}:7373"]
    # It stops first, while the others can still save their state.
    stop_grace_period: 1m
    depends_on:
      - files
      - observer
      - host-0
      - host-1
      - host-2

  # It alone sees your folders, and has no network. As the coordinator starts, it
  # hands over the scenario and the files that it names, and after that nothing.
  files:
    <<: *role
    restart: "no"
    command: serve-files
    network_mode: none
    user: "0:0"
    cap_add: [CHOWN, DAC_OVERRIDE]
    security_opt: *unlabelled
    healthcheck: {disable: true}
    volumes:
      - files:/files
      - .:/project:ro
      - {type: bind, source: "${PSIMESH_SCENARIO:-./tour}/..", target: /scenario, read_only: true}
    depends_on: *brokers

  observer:
    <<: *role
    hostname: observer
    command: observer --password-file=/credentials/observer/password --health=:7374
    volumes: ["observer:/credentials/observer:ro"]
    depends_on: *brokers

  host-0:
    <<: *host
    hostname: host-0
    command: agent --slot=0 --hosts-here=3 --password-file=/credentials/agent/password --health=:7374

  host-1:
    <<: *host
    hostname: host-1
    command: agent --slot=1 --hosts-here=3 --password-file=/credentials/agent/password --health=:7374

  host-2:
    <<: *host
    hostname: host-2
    command: agent --slot=2 --hosts-here=3 --password-file=/credentials/agent/password --health=:7374

volumes:
  files:
  broker:
  coordinator:
  agent:
  observer:
