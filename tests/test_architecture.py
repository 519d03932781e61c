import re
import sys

from conftest import REPOSITORY

PACKAGE = REPOSITORY / "src" / "processor"
STAGES = re.findall(r"^\| `(\w+)/` \|", (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)


def test_the_manual_names_every_stage():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(STAGES)
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py", "parser.py"}


def test_a_stage_imports_only_stages_above_it():
    imports = {
        (stage, imported, path.name)
        for stage in STAGES
        for path in (PACKAGE / stage).rglob("*.py")
        for imported in re.findall(r"(?:from |import |\")processor\.(\w+)[. ]", path.read_text(encoding="utf-8"))
        if imported in STAGES
    }
    assert ("engine", "mapping", "reading.py") in imports
    assert not {found for found in imports if STAGES.index(found[1]) > STAGES.index(found[0])}


def test_typed_data_is_of_one_kind():
    """`replace` would pass mypy with a dataclass, and then fail."""
    users = [path.name for path in PACKAGE.rglob("*.py") if "dataclasses import" in path.read_text(encoding="utf-8")]
    assert users == ["structs.py"]


def test_no_stage_shadows_a_standard_module_or_a_name_of_the_library():
    import processor

    assert not set(STAGES) & {*sys.stdlib_module_names, *processor.__all__}
