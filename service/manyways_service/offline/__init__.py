"""Scoring files: `manyways score`, and the reading that `report` and `calibrate` share with it."""
