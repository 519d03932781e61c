"""Look at unknown files, and draft a config for them."""
