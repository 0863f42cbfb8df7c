"""A recipe is a config, networks and a training step. Each has a folder here."""
