"""The words that a model learned, and what it makes of a prompt's."""
