"""Combine and reshape typed tables."""
