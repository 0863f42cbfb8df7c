"""A module with a `READER` for each layout, and their helpers. `opening.READERS` orders them."""
