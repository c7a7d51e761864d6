"""The second stage: sympy, for what evaluation at points cannot decide. It is given trees, never text."""
