"""The service as a Ray Serve application: `serve run manyways_service.ray_serve:app replicas=2`."""

from manyways.extras import needs_extra

with needs_extra("ray"):
    from manyways_service.ray_serve.deployment import app, application

__all__ = ["app", "application"]
