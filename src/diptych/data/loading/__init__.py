"""From a listed data set to tensors: decoding, the cache, and batches."""
