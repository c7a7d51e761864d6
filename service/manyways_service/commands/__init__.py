"""The `manyways` commands: arguments in, text out."""
