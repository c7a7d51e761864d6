# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  manyways:
    environment:
      # Not "auto": an image or a driver without CUDA should stop the service, not slow it down.
      MANYWAYS_DEVICE: cuda
    restart: on-failure:3
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["${MANYWAYS_GPU:-0}"]
              capabilities: [gpu]
