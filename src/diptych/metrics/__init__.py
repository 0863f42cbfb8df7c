"""Scores: feature extractors, the maths on their features, and `evaluate`, which joins the two."""
