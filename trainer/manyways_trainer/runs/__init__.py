"""What surrounds a run: its folder, checkpoints, figures and service."""
