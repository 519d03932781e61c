import argparse
import importlib
import json
import re

import pytest

from conftest import REPOSITORY
from processor.cli.main import COMMANDS
from processor.config.var_map import OPTIONAL_COLUMNS
from processor.plan.loading import VOCABULARY

PAGES = {path.name: path.read_text(encoding="utf-8") for path in (REPOSITORY / "docs").glob("*.md")}
EVERYTHING = "\n".join(PAGES.values())
EXAMPLE = re.compile(r"^`([^`\n]+)`\n\n```\w+\n(.*?)```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", ["var_map.md", "operations.md", "formulas.md", "codes.md", "printed_reports.md", "tables.md"]
)
def test_examples_give_their_results(project, page):
    """A block under a `file name` is written; `operations` is the config's; `result` is what a run then gives."""
    operations, results = None, 0
    for name, text in EXAMPLE.findall(PAGES[page]):
        if name == "operations":
            operations = text
        elif name != "result":
            project.write(name, text)
        else:
            has_codes = (project.folder / "codes.csv").exists()
            project.set_up({}, [], operations, extra="codes-path: codes.csv" * has_codes)
            project.again("--var-map-path", "var_map.csv").failed(0)
            assert (project.folder / "out/t.csv").read_text() == text
            results += 1
    assert results


@pytest.mark.parametrize("command", ["run", *COMMANDS])
def test_every_command_and_option_is_described(command):
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"processor.cli.{command}_command").add_arguments(parser)
    for words in [
        "processor CONFIG" if command == "run" else f"processor {command}",
        *re.findall(r"--[\w-]+", parser.format_usage()),
    ]:
        assert words in PAGES["commands.md"] or command == "peek" and f"`{words[2:]}" in EVERYTHING


def test_every_config_key_is_described(project):
    keys = set()
    json.loads(project.command("schema").text, object_hook=lambda part: keys.update(part.get("properties", ())) or part)
    assert {"root-path", "fill-down", "names-to", "trigger"} <= keys
    in_code = " ".join(re.findall(r"`[^`\n]+`|^ *\S.*: .*$", EVERYTHING, re.MULTILINE))
    names = {*keys, *OPTIONAL_COLUMNS, *VOCABULARY.formats, *VOCABULARY.operations, *VOCABULARY.outputs}
    assert not {name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", in_code)}


@pytest.mark.parametrize(
    "page", [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
