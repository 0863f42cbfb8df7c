"""A trained model: opening it, drawing and encoding with it, and writing the results."""
