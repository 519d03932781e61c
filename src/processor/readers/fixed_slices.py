from processor.readers.fixed_width.slices import field_bytes as field_bytes
