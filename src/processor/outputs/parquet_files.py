"""How every Parquet file is written."""

import json
from typing import Any

from processor.outputs.model import Target

_ROW_GROUP = 100_000
_ROW_GROUP_CELLS = 2_000_000  # a narrow table takes more rows, which share their dictionaries


def file_options(target: Target) -> dict[str, Any]:
    return {
        "compression": "snappy",
        "row_group_size": max(_ROW_GROUP, _ROW_GROUP_CELLS // max(1, len(target.schema))),
        "metadata": metadata(target),
    }


def metadata(target: Target) -> dict[str, str]:
    return {
        "description": target.description,
        "descriptions": json.dumps(dict(target.descriptions), ensure_ascii=False),
    }
