"""The way in for programs, which the command line takes too."""
