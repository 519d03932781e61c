"""A random table gives its records back, however it is dressed and in whichever format; or the run says why not."""

import random

import pytest

import processor
from dressing import WRITERS, clean_table, dressed_table

SEEDS = range(20)


def run(project, page, kind, rng):
    names = [*page.names, *["_section"] * bool(page.sections)]
    var_map = [f"{name},c{place},string," for place, name in enumerate(names)]
    for old in project.folder.glob("data/*"):
        old.unlink()
    return project.run({f"a.{kind}": WRITERS[kind](page.lines, rng)}, var_map)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_dressed_table_is_never_another(project, kind):
    stops = 0
    for seed in SEEDS:
        page = dressed_table(rng := random.Random(seed))
        ran = run(project, page, kind, rng)
        if ran.status:
            ran.failed(1, f"a.{kind}, line", "`")
            stops += 1
        elif page.sections:
            assert ran.rows == [[*row, label] for row, label in zip(page.records, page.sections, strict=True)], seed
        else:
            assert ran.rows == page.records, seed
    assert stops <= len(SEEDS) // 20


@pytest.mark.parametrize("kind", WRITERS)
def test_a_clean_table_is_untouched(project, kind):
    for seed in SEEDS:
        page = clean_table(rng := random.Random(seed))
        [table] = processor.read(project.write(f"{seed}.{kind}", WRITERS[kind](page.lines, rng)))
        assert (table.columns, len(table.problems)) == (page.names, 0), seed
        assert [[cell or "" for cell in row] for row in table.to_polars().rows()] == page.records, seed
