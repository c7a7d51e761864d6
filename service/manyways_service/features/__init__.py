"""Embeddings and formulas."""
