"""Files: images, tensors, atomic writes, locks and the Hugging Face Hub."""
