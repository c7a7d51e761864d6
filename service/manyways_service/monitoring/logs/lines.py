"""Log records as JSON or as text."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from manyways_service.monitoring.logs.tracebacks import without_messages
from manyways_service.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def fields(**values: object) -> dict[str, object]:
    """For a logging call's `extra`. A user's text goes here, where it is escaped, and not in the message."""
    return {"fields": values}


def configure_logging(settings: Settings, *, own_process: bool = True) -> None:
    """In a process that is not our own, other libraries' records are left to its owner."""
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(as_text, settings.log_responses))
    ours = logging.getLogger("manyways_service")
    ours.setLevel(settings.log_level.upper())
    if own_process:
        logging.basicConfig(handlers=[handler])
        logging.captureWarnings(True)
    else:
        ours.handlers, ours.propagate = [handler], False


class _Lines(logging.Formatter):
    def __init__(self, as_text: bool, with_responses: bool) -> None:
        super().__init__()
        self._as_text = as_text
        self._with_responses = with_responses

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, traceback = self._message(record), self._traceback(record)
        details: dict[str, Any] = {"request_id": request_id.get()} if request_id.get() else {}
        details |= getattr(record, "fields", {})
        if self._as_text:
            pairs = (f"{name}={value!r}" for name, value in details.items() if value is not None)
            line = " ".join([time, record.levelname, message, *pairs])
            return f"{line}\n{traceback}" if traceback else line
        head = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(head | details | ({"traceback": traceback} if traceback else {}), default=repr)

    def _message(self, record: logging.LogRecord) -> str:
        message = record.getMessage().strip()
        # After its first line, asyncio quotes a failed task with its exception.
        return (
            message.partition("\n")[0] if record.name == "asyncio" and not self._with_responses else message
        )

    def _traceback(self, record: logging.LogRecord) -> str | None:
        if not record.exc_info or record.exc_info[1] is None:
            return None
        if self._with_responses:
            return self.formatException(record.exc_info)
        return without_messages(record.exc_info[1])
