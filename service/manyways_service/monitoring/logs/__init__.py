"""The service's log: a line a record, with the request's id, and no response text unless asked for."""

from manyways_service.monitoring.logs.lines import configure_logging, fields, request_id

__all__ = ["configure_logging", "fields", "request_id"]
