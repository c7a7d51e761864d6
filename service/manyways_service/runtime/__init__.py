"""What the stages run on: threads, worker processes, budgets, caches and fair queueing."""
