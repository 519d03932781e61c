"""Services that give a table a page at a time."""
