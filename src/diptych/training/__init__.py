"""Training: one loop, and the recipes that it runs."""
