"""An example of a custom parser. A config names it as it would a format: `permits_: labelled_blocks`."""

from pathlib import Path

import pandas as pd


def labelled_blocks(file_path: str) -> pd.DataFrame:
    """One record for each block of `Label: value` lines."""
    blocks = Path(file_path).read_text(encoding="utf-8").strip().split("\n\n")
    return pd.DataFrame([dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks])
