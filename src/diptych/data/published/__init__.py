"""The published data sets: their layouts, and downloading them."""
