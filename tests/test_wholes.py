"""Rows that only arithmetic shows to be sums, where nothing else is odd, and records that add up by chance."""

import random

import pytest

import processor
import samples
from conftest import UNLIMITED

HEADER = ["county", "births", "deaths"]
VAR_MAP = ["county,county,string", "births,births,int", "deaths,deaths,int"]


def named(rng, figures):
    return [["".join(rng.choices("bdfgklmnprs", k=7)).title(), *row] for row in figures]


def counties(rng, count):
    return named(rng, [[rng.randint(100, 90_000), rng.randint(100, 90_000)] for _ in range(count)])


def text_of(rows, delimiter, gap):
    spelled = [[name, *(f"{figure:,}".replace(",", gap) for figure in figures)] for name, *figures in rows]
    return samples.delimited(HEADER, spelled, delimiter=delimiter)


@pytest.mark.parametrize(("delimiter", "gap"), [(",", ""), (",", ","), (";", ".")])
@pytest.mark.parametrize("count", [12, 70, 3000])
@pytest.mark.parametrize("summed", ["all", "above", "below"])
def test_a_sum_in_the_middle_of_a_plain_table_is_a_problem(project, summed, count, delimiter, gap):
    rows, middle = counties(random.Random(count), count), count // 2
    parts = {"all": rows, "above": rows[middle - 5 : middle], "below": rows[middle : middle + 5]}[summed]
    rows.insert(middle, ["Gotham", sum(row[1] for row in parts), sum(row[2] for row in parts)])
    files, mark = {"a.csv": text_of(rows, delimiter, gap)}, "decimal: ','" * (gap == ".")
    ran = project.run(files, VAR_MAP, parser=f"{{{mark}}}", extra=UNLIMITED)
    assert ran.problem_lines == [middle + 2] and "sum of others" in ran.problems[0]["reason"]
    assert len(project.run(files, VAR_MAP, parser=f"{{keep: Gotham, {mark}}}").rows) == count + 1


def fee(rng):
    amount = rng.choice([25, 50, 75, 100, 150, 250, 400, 500])
    return [amount, round(amount * 0.07, 2), round(amount * 1.07, 2)]


def tickets(rng):
    count = 1 + int(rng.lognormvariate(0.5, 1))
    return [count, count * 1999, count * 165]


def budget(rng):
    asked = 5000 * (1 + int(rng.lognormvariate(1, 1.2)))
    return [asked, asked + rng.choice([0, 0, 0, 5000]), asked + rng.choice([0, 0, 10_000])]


@pytest.mark.parametrize("figures", [fee, tickets, budget])
@pytest.mark.parametrize("seed", range(12))
def test_figures_from_a_short_list_are_records_though_they_add_up(project, figures, seed):
    rng = random.Random(seed)
    rows = named(rng, [figures(rng) for _ in range(rng.choice([70, 400]))])
    (table,) = processor.read(project.write("a.csv", samples.delimited(["name", "a", "b", "c"], rows)))
    assert (len(table.problems), table.to_polars().height) == (0, len(rows))
