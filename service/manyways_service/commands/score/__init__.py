"""`manyways score`, and the flags, scoring and output that `report` shares with it."""
