"""The model that is trained: loading it, sampling from it, and sharing it among processes."""
