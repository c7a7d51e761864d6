"""Killable processes, for work that is unbounded or that would hold the interpreter's lock."""
