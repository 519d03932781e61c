"""Stack tables by column name. The parts are never copied into one: they flow on in order."""

from processor.operations.model import Kind

KIND = Kind({}, lambda operation, schema: schema)
