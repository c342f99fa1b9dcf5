# Two replicas behind nginx, on port 8080. See docs/hosting.md.
name: glassboard

x-locked: &locked
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Builds the image, and copies its prepared results into the folder that the replicas share.
  seed:
    <<: *locked
    image: glassboard
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        LESSONS: ${LESSONS:-}
    command: [cp, -ru, /cache/., /shared]
    volumes: ["cache:/shared"]

  glassboard:
    <<: *locked
    image: glassboard
    pull_policy: never
    init: true
    restart: unless-stopped
    scale: 2
    mem_limit: 6g
    depends_on:
      seed:
        condition: service_completed_successfully
    volumes: ["cache:/cache"]
    environment:
      STREAMLIT_SERVER_COOKIE_SECRET: ${COOKIE_SECRET:?set it to a long random text in deploy/.env}
      STREAMLIT_SERVER_BASE_URL_PATH: ${BASE_PATH:-}
      GLASSBOARD_PASSCODE: ${GLASSBOARD_PASSCODE:-}
      GLASSBOARD_URL: ${GLASSBOARD_URL:-}
      FORWARDED_ALLOW_IPS: "*" # Only nginx can reach a replica.

  nginx:
    <<: *locked
    image: nginxinc/nginx-unprivileged:1.28-alpine
    restart: unless-stopped
    ports: ["${PORT:-8080}:8080"]
    volumes:
      - ./nginx/glassboard.conf:/etc/nginx/conf.d/default.conf:ro
      - ./nginx/replicas-compose.conf:/etc/nginx/glassboard-replicas.conf:ro

volumes:
  cache:
