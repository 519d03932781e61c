"""A data set as a sheet. Codes stay codes, and numbers and dates keep their types."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from processor.core.errors import DataError
from processor.core.structs import replace
from processor.core.texts import decoded
from processor.readers.codebooks import Code, Coding, with_codings
from processor.readers.damage import cut_short
from processor.readers.grids import line_numbers
from processor.readers.model import Request, Sheet
from processor.readers.named_columns import HEAD_RECORDS, positions_to_read
from processor.readers.statistical import SAS_CPORT, SAS_TRANSPORT, dates, readstat
from processor.readers.statistical.model import DataSet, Values, Variable, special_kinds, split_texts
from processor.readers.statistical.records import stata_records, transport_records
from processor.readers.statistical.sas_pages import data_page_records
from processor.readers.zero_tails import refuse_zero_tail, trailing_zeros
from processor.sources.files import SourceFile

_FUNCTIONS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat"}
_CELLS_A_CALL = 10_000_000  # pyreadstat makes a Python object of each
_WORTH_A_PROCESS = 2_000_000  # cells
_FEW_ZEROS = 256
_EVERY_BYTE = "iso-8859-1"


def read(package: str, request: Request) -> Sheet:
    with _on_disk(request.file) as path:
        try:
            data_set = _data_set(package, path, request)
            names = [variable.name for variable in data_set.variables]
            count, found = _values(data_set, positions_to_read(names, request))
        except readstat.Unreadable:
            refuse_zero_tail(request.file, allowed=_FEW_ZEROS)
            raise
    columns = [
        _typed(values.column, data_set.variables[place], package).alias(str(place)) for place, values in found.items()
    ]
    cells = pl.DataFrame([line_numbers(1, len(columns[0])), *columns])
    sheet = Sheet(cells=cells, records=count, names=names, stored_values=True)
    special = {place: values.special for place, values in found.items() if values.special is not None}
    return with_codings(sheet, [variable.coding for variable in data_set.variables], request, special)


@contextmanager
def _on_disk(file: SourceFile) -> Iterator[Path]:
    if not file.members and file.plain_name.name == file.path.name:
        yield file.path
        return
    with tempfile.TemporaryDirectory() as folder:
        with file.open() as packed, (path := Path(folder, "unpacked")).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        yield path


def _data_set(package: str, path: Path, request: Request) -> DataSet:
    start = request.file.read(80)
    if start.startswith(SAS_CPORT):
        raise DataError(
            f"{request.file.name}: this is a CPORT file, which only SAS can open. Ask for it as .sas7bdat, or as an "
            "XPORT transport file."
        )
    function = "read_xport" if start.startswith(SAS_TRANSPORT) else _FUNCTIONS[package]
    # Transport files, and Stata's before release 14, do not say their encoding.
    is_unsaid = function == "read_xport" or package == "stata" and (start[:1] != b"<" or b"<release>117" in start)
    encoding = _EVERY_BYTE if is_unsaid else _iconv_name(request.parser.encoding)
    options = {} if function == "read_xport" else {"user_missing": True}
    _, about = readstat.call(function, path, metadataonly=True, encoding=encoding, **options)
    if not about["column_names"]:
        raise readstat.Unreadable("it has no variables")
    data_set = DataSet(
        request=request,
        path=path,
        function=function,
        encoding=encoding,
        text_encoding=request.parser.encoding or about["file_encoding"],
        variables=[],
        rows=about["number_rows"],
    )
    label_sets = _catalog(request) if package == "sas" else about["value_labels"]
    return replace(data_set, variables=[_variable(name, about, label_sets, data_set) for name in about["column_names"]])


def _iconv_name(encoding: str | None) -> str | None:
    return encoding and encoding.replace("latin-", "latin").replace("iso8859", "iso-8859")


def _catalog(request: Request) -> dict[str, Any]:
    """SAS keeps the labels of codes in a file apart."""
    if request.layout is None or request.layout.suffix != ".sas7bcat":
        return {}
    with _on_disk(request.layout) as path:
        return dict(readstat.call("read_sas7bcat", path)[1]["value_labels"])


def _variable(name: str, about: Mapping[str, Any], label_sets: Mapping[str, Any], data_set: DataSet) -> Variable:
    storage, display = about["readstat_variable_types"][name], about["original_variable_types"].get(name) or ""
    label_set = about["variable_to_label"].get(name) or ""
    labels = label_sets.get(label_set) or label_sets.get(label_set.rstrip("0123456789.")) or {}

    def code(given: Code) -> Code:
        return given if not isinstance(given, str) else given.strip() if storage == "string" else f".{given}"

    coding = Coding(
        description=_recoded(about["column_names_to_labels"].get(name) or "", data_set),
        labels={code(given): _recoded(label, data_set) for given, label in labels.items()},
        missing=[(code(ends["lo"]), code(ends["hi"])) for ends in about["missing_ranges"].get(name, ())],
    )
    return Variable(
        name=name, storage=storage, width=about["variable_storage_width"][name], display=display, coding=coding
    )


def _recoded(text: str, data_set: DataSet) -> str:
    if data_set.encoding != _EVERY_BYTE or text.isascii():
        return text
    given = data_set.request.parser.encoding
    return text.encode(_EVERY_BYTE).decode(given) if given else decoded(text.encode(_EVERY_BYTE))[0]


def _values(data_set: DataSet, positions: list[int]) -> tuple[int, dict[int, Values]]:
    """How many records the file says that it holds, and the columns."""
    most = HEAD_RECORDS if data_set.request.head_only else None
    cut = {"read_dta": stata_records, "read_xport": transport_records}.get(data_set.function)
    if cut and (records := cut(data_set)):
        stated, found = records.count, records.values(positions, most)
    else:
        _refuse_zeroed_records(data_set)
        found = _from_pages(data_set, positions) or _from_readstat(data_set, positions, most)
        stated = data_set.rows if data_set.rows and data_set.rows > 0 else len(found[positions[0]].column)
    count = min(stated, most or stated)
    if any(len(values.column) != count for values in found.values()):
        raise readstat.Unreadable(f"it does not hold the {stated:,} records that its header states")
    return count, found


def _refuse_zeroed_records(data_set: DataSet) -> None:
    """The unused end of a whole file's last page is zeros too, so the last record must show it."""
    if not data_set.rows or trailing_zeros(data_set.request.file) <= _FEW_ZEROS:
        return
    last = _call(data_set, range(len(data_set.variables)), row_offset=data_set.rows - 1)
    if all(len(column) == 0 or column[0] == (None if column.dtype == pl.String else 0) for column, _ in last.values()):
        raise cut_short(data_set.request.file.name)


def _from_pages(data_set: DataSet, positions: list[int]) -> dict[int, Values] | None:
    """pyreadstat reads the records before the data pages, and the first of theirs, which both ways must read alike."""
    if data_set.function != "read_sas7bdat" or data_set.request.head_only:
        return None
    records = data_page_records(data_set)
    if records is None or not 0 < records.count <= (data_set.rows or 0):
        return None
    try:
        later = records.values(positions)
    except (LookupError, ValueError):  # such as an encoding that only ReadStat knows
        return None
    before = (data_set.rows or 0) - records.count
    earlier = _call(data_set, positions, row_limit=before + 1)
    if any(earlier[place].column[before:].to_list() != later[place].column[:1].to_list() for place in positions):
        return None
    return {place: earlier[place].followed_by(later[place], before) for place in positions}


def _from_readstat(data_set: DataSet, positions: list[int], most: int | None) -> dict[int, Values]:
    request, cells = data_set.request, len(positions) * (most or data_set.rows or 0)
    workers = request.workers if request.is_alone and cells > _WORTH_A_PROCESS else 1
    calls = min(len(positions), workers * (1 + cells // (workers * _CELLS_A_CALL)))
    shares = [positions[first::calls] for first in range(calls)]
    with ThreadPoolExecutor(workers) as pool:
        parts = list(pool.map(lambda share: _call(data_set, share, row_limit=most or 0), shares))
    return dict(sorted((place, values) for part in parts for place, values in part.items()))


def _call(data_set: DataSet, positions: Sequence[int], **rows: int) -> dict[int, Values]:
    names = {place: data_set.variables[place].name for place in positions}
    columns, about = readstat.call(
        data_set.function,
        data_set.path,
        usecols=list(names.values()),
        encoding=data_set.encoding,
        user_missing=True,
        disable_datetime_conversion=True,
        **rows,
    )
    return {place: _unpacked(columns[name], about["number_rows"], data_set) for place, name in names.items()}


def _unpacked(packed: Any, count: int, data_set: DataSet) -> Values:
    if isinstance(packed, str):
        return Values(split_texts(_recoded(packed, data_set), count))
    numbers, letters = packed
    special = special_kinds(len(numbers), np.array(list(letters)), np.array(list(map(ord, letters.values()))))
    return Values(pl.Series(numbers, nan_to_null=True), special)


def _typed(column: pl.Series, variable: Variable, package: str) -> pl.Series:
    if variable.storage == "string":
        return column
    if (shown := dates.as_shown(column, package, variable.display)) is not column:
        return shown
    # SAS and SPSS store every number as a float.
    if column.dtype.is_integer() or ((column == column.floor()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if variable.storage == "float":  # 0.1 as it was typed, not 0.10000000149
        return column.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
    return column
