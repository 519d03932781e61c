"""From text to numbers, dates, ages and codes, and formulas. It knows nothing of files."""
