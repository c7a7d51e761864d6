# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
# The default image needs NVIDIA driver 580 or later, and a T4 or a newer card.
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
