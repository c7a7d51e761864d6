# Starts on any host, on the CPU. To use a GPU, add: -f docker-compose.yml -f docker-compose.gpu.yml
services:
  manyways:
    build:
      context: .
      args:
        TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
    ports:
      - "${MANYWAYS_BIND:-127.0.0.1}:${MANYWAYS_PORT:-8000}:8000"
    # Any MANYWAYS_* setting can go in .env.
    env_file:
      - path: .env
        required: false
    environment:
      MANYWAYS_HOST: 0.0.0.0
      MANYWAYS_PORT: "8000"
      MANYWAYS_API_KEY: ${MANYWAYS_API_KEY:-}
      MANYWAYS_EMBEDDING_MODEL: ${MANYWAYS_EMBEDDING_MODEL:-}
    volumes:
      - models:/models
    init: true
    restart: unless-stopped
    # Requests in progress get their whole deadline.
    stop_grace_period: 110s

volumes:
  models:
