"""The output formats."""

from processor.outputs import delimited, gbe, parquet, postgres, sqlite, statistical, xlsx
from processor.outputs.model import Format

FORMATS: dict[str, Format] = {
    "csv": delimited.FORMAT,
    "parquet": parquet.FORMAT,
    "xlsx": xlsx.FORMAT,
    "sqlite": sqlite.FORMAT,
    "postgres": postgres.FORMAT,
    "dta": statistical.DTA,
    "sav": statistical.SAV,
    "gbe": gbe.FORMAT,
}
