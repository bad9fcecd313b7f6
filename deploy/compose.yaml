# Three replicas on ports 7400 to 7402 of this machine, and their shared cache.
# They read the files that deploy/make-secrets writes.
name: kiln

x-replica: &replica
  image: kiln
  build: ..
  environment:
    KILND_TLS_CERT: /run/secrets/tls.crt
    KILND_TLS_KEY: /run/secrets/tls.key
    KILND_TOKEN_FILE: /run/secrets/tokens
    KILND_SHARED_CACHE: http://cache:8080
  secrets: [tls.crt, tls.key, tokens]
  depends_on: [cache]
  read_only: true
  tmpfs: ["/run/kiln:uid=10001,mode=0700"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  cpus: 2
  mem_limit: 8g
  stop_grace_period: 35s
  restart: unless-stopped

services:
  kilnd-0:
    <<: *replica
    ports: ["${KILN_BIND:-127.0.0.1}:7400:7400"]
  kilnd-1:
    <<: *replica
    ports: ["${KILN_BIND:-127.0.0.1}:7401:7400"]
  kilnd-2:
    <<: *replica
    ports: ["${KILN_BIND:-127.0.0.1}:7402:7400"]
  # It publishes no port, because whoever can write to it chooses the code that clients get.
  cache:
    image: buchgr/bazel-remote-cache:v2.6.1
    command: [--dir=/data, --max_size=50]
    user: "0:0"
    volumes: ["shared-cache:/data"]
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  shared-cache:

secrets:
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
  tokens: {file: secrets/tokens}
