"""Captions for pictures that have none: from names, from colours, or from a captioning model."""
