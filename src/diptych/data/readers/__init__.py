"""One module per layout. Each exports a `READER`; `opening.READERS` gives their order."""
