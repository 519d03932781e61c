"""The output formats."""

from processor.outputs import delimited, gbe, parquet, sqlite, xlsx
from processor.outputs.model import Format

FORMATS: dict[str, Format] = {
    "csv": delimited.FORMAT,
    "parquet": parquet.FORMAT,
    "xlsx": xlsx.FORMAT,
    "sqlite": sqlite.FORMAT,
    "gbe": gbe.FORMAT,
}
