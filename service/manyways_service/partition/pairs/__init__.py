"""How `builtin` compares responses: features of each pair, a model of them, and clustering."""
