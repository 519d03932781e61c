"""Turn a source file into tables of text, with each record's line."""
