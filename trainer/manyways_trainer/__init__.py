"""A readable GRPO trainer that gets every reward from a manyways service."""
