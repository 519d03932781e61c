"""Show a run's record as text or as a web page."""
