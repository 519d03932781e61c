"""Random graphs of operations over small tables, and what each must give, in plain Python."""

import random
from dataclasses import dataclass, field

YEARS = ["2020", "2021"]
FILE_COLUMNS = {"a": ["k", "x"], "b": ["k", "y"], "names": ["k", "z"]}
# `w` is computed for the rows of a-files as soon as they meet a table that has `y`.
VAR_MAP = ["k,k,int,,", "x,x,int,/a,", "y,y,int,/b,", "z,z,int,names,", ',w,int,/a,"COALESCE(y, x)"']
DECLARED = {"a": {"k", "x", "w"}, "b": {"k", "y"}, "names": {"k", "z"}}
WAITING = "waiting"


@dataclass
class Table:
    rows: list = field(default_factory=list)  # dicts, each with its "group"
    has: set = field(default_factory=set)  # the columns that some file really supplied


@dataclass
class Result:
    columns: set
    by_group: dict  # group, or None: Table
    rows: list  # in order
    is_grouped: bool


def random_files(rng):
    def rows(kind):
        keys = [rng.choice([1, 2, 3, None] if place else [1, 2, 3]) for place in range(rng.randint(1, 4))]
        return [{"k": key, FILE_COLUMNS[kind][1]: next(numbers) if rng.random() < 0.8 or not place else None}
                for place, key in enumerate(keys)]  # fmt: skip

    numbers = iter(rng.sample(range(101, 200), 99))  # none is a sum of others, as a total without a label is
    files = {f"{year}/{kind}.csv": rows(kind) for year in YEARS for kind in "ab"}
    files |= {"old/a.csv": rows("a"), "names.csv": rows("names")}
    return {name: [row for row in rows if any(row.values())] for name, rows in files.items()}


def stacked(tables):
    tables = list(tables)
    return Table([dict(row) for table in tables for row in table.rows], {name for t in tables for name in t.has})


def derived(table, forced=False):
    if WAITING in table.has and (forced or "y" in table.has):
        for row in table.rows:
            if row.pop(WAITING, None) and row.get("w") is None:
                row["w"] = row.get("x") if row.get("y") is None else row["y"]
        table.has = table.has - {WAITING} | {"w"}
    return table


def joined(left, right, how):
    def merged(first, second):
        return second | {name: value for name, value in first.items() if value is not None}

    rows, used = [], set()
    for row in left.rows:
        partners = [n for n, other in enumerate(right.rows) if row["k"] is not None and row["k"] == other["k"]]
        used.update(partners)
        rows += [merged(row, right.rows[n]) for n in partners] or ([row] if how in ("left", "outer") else [])
    rows += [row for n, row in enumerate(right.rows) if n not in used and how in ("right", "outer")]
    return Table(rows, left.has | right.has)


def aggregated(table):
    groups = {}
    for row in table.rows:
        groups.setdefault(row.get("k"), []).append(row)
    rows = [{"k": key, "n": len(rows), "x": max((r["x"] for r in rows if r.get("x") is not None), default=None)}
            for key, rows in groups.items()]  # fmt: skip
    return Table(rows, {"k", "n", "x"})


class Graph:
    """`operations` is the config's section, and `results` what each operation must give."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.files, self.operations, self.results = random_files(self.rng), {}, {}
        for number in range(self.rng.randint(1, 6)):
            self._add(f"op{number}")
        self.operations = dict(self.rng.sample(sorted(self.operations.items()), len(self.operations)))

    def table(self, name):
        """Its rows, with its columns in alphabetical order."""
        result = self.results[name]
        rows = derived(Table([dict(row) for row in result.rows], {WAITING}), forced=True).rows
        return [tuple(row.get(column) for column in sorted(result.columns)) for row in rows]

    def _add(self, name):
        rng = self.rng
        kind, is_grouped = rng.choice(["append", "append", "merge", "aggregate"]), rng.random() < 0.6
        patterns = [
            r"\d/a",
            r"\d/b",
            *(["old/a"] * (not is_grouped)),
            *(["names"] * (kind == "merge" or not is_grouped)),
        ]
        usable = [
            earlier
            for earlier, result in self.results.items()
            if not (kind == "merge" and is_grouped and result.is_grouped and None in result.by_group)
            and len(result.rows) < 60
        ]
        inputs = rng.choices(patterns + usable * 3, k=rng.randint(1, 3))
        inputs = list(dict.fromkeys(inputs + [r"\d/a"] * (is_grouped and inputs == ["names"] or kind == "aggregate")))
        if kind == "merge":  # a table whose keys are all empty stops a join
            inputs = [source for source in inputs if self._can_be_joined(source)] or [r"\d/a"]
            inputs += [r"\d/a"] * (is_grouped and inputs == ["names"])
        operation = {"type": kind, "files": dict.fromkeys(inputs, "default")} | (
            {"groups": YEARS} if is_grouped else {}
        )
        columns = {column for source in inputs for column in self._declared(source)}
        groups = [*YEARS] if is_grouped else []
        if not is_grouped or kind != "merge" and any(self._has_ungrouped_rows(source) for source in inputs):
            groups.append(None)
        if kind == "merge":
            operation |= {"key": ["k"], "on-conflict": "first"}
            operation["join-type"] = rng.choice(["left", "right", "inner", "outer"])
        if kind == "aggregate":
            operation |= {"key": ["k"], "values": {"n": "COUNT(*)", "x": "MAX(x)"}}
            columns = {"k", "n", "x"}
        by_group = {group: self._combined(operation, group, is_grouped) for group in groups}
        self.results[name] = self._after_steps(operation, name, columns, by_group, is_grouped)
        self.operations[name] = operation

    def _can_be_joined(self, source):
        tables = self.results[source].by_group.values() if source in self.results else []
        return all(not table.rows or any(row.get("k") for row in table.rows) for table in tables)

    def _has_ungrouped_rows(self, source):
        return source in self.results and None in self.results[source].by_group

    def _declared(self, source):
        return self.results[source].columns if source in self.results else DECLARED[source.rpartition("/")[2]]

    def _input(self, source, group, is_grouped, joins):
        if source in self.results:
            result = self.results[source]
            if is_grouped and result.is_grouped:
                return stacked([result.by_group.get(group, Table())])
            whole = Table(result.rows, stacked(result.by_group.values()).has)
            return stacked([whole] if joins or group is None else [])
        kind = source.rpartition("/")[2]
        folders = ([group] if is_grouped else YEARS) if source.startswith("\\d") else None
        paths = [f"{folder}/{kind}.csv" for folder in folders if folder] if folders else [f"{source}.csv"]
        mark = {WAITING: True} if kind == "a" else {}
        return stacked(Table([row | mark for row in self.files[path]], {*FILE_COLUMNS[kind], *mark}) for path in paths)

    def _combined(self, operation, group, is_grouped):
        tables = [self._input(source, group, is_grouped, operation["type"] == "merge") for source in operation["files"]]
        if operation["type"] == "append":
            return stacked(tables)
        if operation["type"] == "aggregate":
            return aggregated(stacked(tables))
        result = derived(tables[0])
        for table in tables[1:]:
            result = joined(result, derived(table), operation["join-type"])
        return derived(result)

    def _after_steps(self, operation, name, columns, by_group, is_grouped):
        rng, plain = self.rng, sorted(columns - {"w"})
        rows = [row | {"group": group} for group, table in by_group.items() for row in table.rows]
        used = set()
        if rng.random() < 0.3:
            source = rng.choice(plain)
            operation["columns"], columns = {f"of_{name}": f"{source} + 1"}, columns | {f"of_{name}"}
            rows = [row | {f"of_{name}": None if row.get(source) is None else row[source] + 1} for row in rows]
        if rng.random() < 0.3:
            operation["include"] = f"{(source := rng.choice(plain))} % 3 <> 0"
            rows = [row for row in rows if row.get(source) is not None and row[source] % 3]
        if rng.random() < 0.3:
            source, sign = rng.choice(plain), rng.choice([1, -1])
            operation["sort"] = [source + " desc" * (sign < 0)]
            rows.sort(key=lambda row: (row.get(source) is None, sign * (row.get(source) or 0)))
            used.add(source)
        if rng.random() < 0.25:
            operation["distinct"] = [source := rng.choice(plain)]
            values = [row.get(source) for row in rows]
            rows = [row for n, row in enumerate(rows) if values[n] is None or values.index(values[n]) == n]
            used.add(source)
        has = {group: table.has for group, table in by_group.items()}
        if used:  # these steps make one table of all the groups
            has = dict.fromkeys(by_group, stacked(by_group.values()).has)
        by_group = {group: Table([row for row in rows if row["group"] == group], has[group]) for group in by_group}
        return Result(columns, by_group, rows, is_grouped)
