"""Paths as a config writes them."""

import os
from pathlib import Path


def path_from(folder: Path, text: str | Path) -> Path:
    return Path(os.path.abspath(folder / Path(str(text).replace("\\", "/")).expanduser()))
