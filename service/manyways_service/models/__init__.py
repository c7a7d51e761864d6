"""The models: the encoder, reward model and pair classifier, here or on another server, and the judge."""
