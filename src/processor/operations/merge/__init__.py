"""Join tables, left to right, on a key."""
