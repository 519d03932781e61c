"""From the glyphs and rules of PDF pages to tables."""
