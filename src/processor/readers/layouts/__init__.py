"""Fixed-width layouts, from the documents that they are published in."""
