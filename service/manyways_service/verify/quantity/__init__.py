"""The `quantity` verifier."""
