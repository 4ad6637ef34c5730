# docker compose -f docker/compose.yaml up
name: shaped

services:
  shaped:
    image: shaped
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # The ports are published on loopback only. Give the server certificates before widening that.
    command: [serve, --allow-plaintext]
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    mem_limit: 4g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 35s
    restart: unless-stopped
