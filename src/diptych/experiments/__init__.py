"""Studies of a model, and the reports and figures that show them."""
