"""`python src/processor ...` and `python -m processor ...`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if not __package__:  # run as a folder: import it as the package that it is
        sys.path[0] = str(Path(__file__).resolve().parent.parent)
    from processor.cli.main import console

    console()
