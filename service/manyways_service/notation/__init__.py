"""Reading mathematical notation into a tree, without evaluating it. Any stage may use this."""
