"""Read and type the one file of a benchmark's folder, with no planning, engine or output."""

from pathlib import Path

from processor.config.functions import Functions
from processor.config.parser_settings import Parser
from processor.config.var_map import read_var_map
from processor.core.errors import Mistakes, Where
from processor.core.ledger import Account, Findings
from processor.core.machine import core_count
from processor.mapping.files import map_file
from processor.mapping.rows import Mapper
from processor.readers.model import Request
from processor.sources.files import list_files
from processor.table_finder.reading import read_file


def prepared():
    var_map = read_var_map(Path("var_map.csv"), Functions(Path()), Mistakes())
    file, *layouts = list_files(Path("data"))
    request = Request(
        file=file,
        parser=Parser(Where("the benchmark")),
        wanted=frozenset(row.old_name for row in var_map.rows),
        layout=layouts[0] if layouts else None,
        workers=core_count(),
        is_alone=True,
    )

    def read():
        mapper = Mapper(var_map=var_map, codes=(), account=Account(), findings=Findings(), file=file.name)
        assert map_file(read_file(request), request, var_map.rows, {}, mapper, ()).table.height

    return read
