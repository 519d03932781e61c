"""From a config and its files to an immutable graph of tasks, before any data is read."""
