"""Finding a photo's subject, cutting it out and giving it other colours. See `docs/editing.md`."""
