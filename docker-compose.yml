# scripts/secrets                                  once: writes random keys and passwords to .env
# docker compose up --wait --scale worker=2        then: http://127.0.0.1:8000
#
# Any other NEUROREEL_* setting that you add to .env reaches the API and the workers.
# For MP4, add the line EXTRAS="--extra video" there, and build again.
name: neuroreel

x-neuroreel: &neuroreel
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-}
  init: true
  env_file: .env
  environment:
    NEUROREEL_API_KEYS: ${NEUROREEL_API_KEYS:?run scripts/secrets first}
    NEUROREEL_DATABASE_URL: postgresql://neuroreel:${POSTGRES_PASSWORD:?}@postgres:5432/neuroreel
    NEUROREEL_BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    NEUROREEL_STORAGE_URL: s3://neuroreel/objects
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?}
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?}
    AWS_DEFAULT_REGION: us-east-1
    AWS_EC2_METADATA_DISABLED: "true"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-long-lived: &long-lived
  <<: *neuroreel
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-often: &often
  interval: 5s
  timeout: 5s
  retries: 12

services:
  # Creates the tables and the bucket, or upgrades them.
  migrate:
    <<: *neuroreel
    command: [migrate]
    restart: on-failure:3
    depends_on:
      postgres: {condition: service_healthy}
      storage: {condition: service_healthy}

  api:
    <<: *long-lived
    command: [api, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${NEUROREEL_PORT:-8000}:8000"]
    healthcheck:
      <<: *often
      # Ready means that a worker is warm too, and a worker's first start compiles.
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 3m

  worker:
    <<: *long-lived
    command: [worker]
    volumes: ["compiled:/cache"]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: neuroreel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, neuroreel]

  # It carries only wake-ups, so it keeps nothing on disk.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

  # Only the S3 gateway, which asks for the keys, listens beyond the container.
  storage:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.port=9333
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.port=8080
      - -volume.max=0
      - -filer.port=8888
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?}
    volumes: ["objects:/data"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

volumes:
  compiled:
  database:
  objects:
