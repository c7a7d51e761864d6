"""Killable processes, for work whose cost a policy's text can make unbounded."""
