"""Everything that `score()` raises. A failure is never turned into a reward."""


class ManywaysError(Exception):
    """`code` is stable and meant for programs; `field` is the path of the part of the request at fault."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)
        self.code = code
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidRequest(ManywaysError, ValueError):
    """The request is malformed, so sending it again cannot help."""


class Unauthorized(ManywaysError):
    """The API key is missing or wrong."""


class TooLarge(ManywaysError):
    """Past one of the service's limits. From the client, this means that a single group is."""


class Unavailable(ManywaysError):
    """The service is unreachable, busy, failing or too slow. From the client, retrying has run out."""


class BadReply(ManywaysError):
    """What came back is not a scoring of what was sent."""


class Degraded(ManywaysError):
    """Too many groups were scored by a fallback."""
