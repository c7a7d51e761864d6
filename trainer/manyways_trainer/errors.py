class TrainingError(Exception):
    """Its message is for the user: the cause, and what to do about it."""
