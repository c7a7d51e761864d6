class Resource:
    """Something that all requests share, and that lives as long as the service."""

    async def start(self) -> None:
        pass

    async def close(self) -> None:
        """Also called if it never started."""

    def why_not_ready(self) -> str | None:
        return None

    def identity(self) -> object:
        """Its share of the fingerprint, as JSON: whatever but its settings can change a score. May block."""
        return None
