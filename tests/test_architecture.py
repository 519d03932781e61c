import re
import sys

from conftest import REPOSITORY

PACKAGE = REPOSITORY / "src" / "processor"
ORDER = [
    "core",
    "config",
    "values",
    "sources",
    "readers",
    "table_finder",
    "mapping",
    "operations",
    "outputs",
    "plan",
    "engine",
    "record",
    "report",
    "api",
    "drafting",
    "cli",
]


def test_a_stage_imports_only_stages_above_it():
    def place(name):
        return ORDER.index(name) if name in ORDER else len(ORDER) if name.startswith("__") else -1

    imports = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in re.findall(r"(?:from|import) processor\.(\w+)", path.read_text(encoding="utf-8"))
    }
    assert ("engine", "readers") in imports
    assert not {(own, imported) for own, imported in imports if place(imported) > place(own)}


def test_no_top_module_shadows_a_standard_one():
    assert not {path.stem for path in PACKAGE.iterdir()} & sys.stdlib_module_names
