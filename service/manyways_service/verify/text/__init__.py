"""The `text` verifier."""
