"""Fitting `builtin` to labelled groups."""
