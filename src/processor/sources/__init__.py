"""Download reports, and find the files that patterns and groups ask for."""
