"""A program that answers pickled calls of pyreadstat, until its input ends.

ReadStat is written in C, and a damaged file can crash it. So it runs here, apart from the run.
"""

import pickle
import sys
import warnings
from typing import Any

import numpy as np
import pyreadstat


def _packed(values: list[Any], is_text: bool) -> Any:
    """Texts as one string, with a NUL between them. Numbers as an array, and their special missing values' letters."""
    try:
        return "\0".join(values) if is_text else (np.fromiter(values, np.float64, len(values)), {})
    except (TypeError, ValueError):
        if is_text:
            return "\0".join(text or "" for text in values)
        letters = {row: value for row, value in enumerate(values) if isinstance(value, str)}
        return np.array([None if isinstance(value, str) else value for value in values], np.float64), letters


def _answer(function: str, path: str, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    with warnings.catch_warnings(action="ignore"):
        columns, about = getattr(pyreadstat, function)(path, output_format="dict", **options)
    kinds = about.readstat_variable_types
    return {name: _packed(values, kinds[name] == "string") for name, values in columns.items()}, vars(about)


def main() -> None:
    while True:
        try:
            call = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply: Any = _answer(*call)
        except Exception as error:
            reply = str(error) or type(error).__name__
        pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
