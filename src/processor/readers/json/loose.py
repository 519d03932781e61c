"""What the compiled parser refuses or hides: NaN, repeated keys, and the reason that a record is damaged."""

import json
from typing import Any


class Members(list[tuple[str, Any]]):
    """An object's keys and values, with any repeats."""


# Numbers stay as their digits, in bytes, which tells them from text.
DECODER = json.JSONDecoder(
    parse_float=str.encode,
    parse_int=str.encode,
    parse_constant=lambda word: None if word == "NaN" else word,
    object_pairs_hook=Members,
)


def decoded(text: Any) -> Any:
    return DECODER.decode(str(text, "utf-8"))


def as_json(value: Any) -> str:
    """A decoded value as strict JSON, on one line."""
    if type(value) is Members:
        return f"{{{', '.join(f'{as_json(key)}: {as_json(item)}' for key, item in value)}}}"
    if type(value) is list:
        return f"[{', '.join(map(as_json, value))}]"
    return value.decode() if type(value) is bytes else json.dumps(value, ensure_ascii=False)


def as_cell(value: Any) -> str:
    return value if type(value) is str else "" if value is None else as_json(value)
