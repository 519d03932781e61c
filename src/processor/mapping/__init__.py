"""Rename, type, code and derive: from a table of text to a typed table."""
