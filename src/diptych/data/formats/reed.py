"""What Reed et al.'s stored captions and their text encoder have in common."""

ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789-,;.!?:'\"/\\|_@#$%^&*~`+-=<>()[]{} "
"""Character i of a caption stored as indices, counted from 1."""

WIDTH = 1024
"""Numbers in an embedding."""
