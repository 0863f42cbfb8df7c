"""A run's folder: its manifest, its log and its state."""
