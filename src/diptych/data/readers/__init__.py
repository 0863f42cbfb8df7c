"""The readers of the general layouts, and what all readers share. `opening.READERS` lists them."""
