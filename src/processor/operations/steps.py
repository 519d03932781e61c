"""What follows any operation, in order: `columns`, `include`, `distinct`, `sort` and `checks`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.model import Condition, Operation
from processor.core import problems
from processor.core.errors import Mistakes
from processor.core.parts import Part, Store, stacked
from processor.core.tables import GROUP, Schema, Table, is_output, repeated
from processor.mapping.derive import derive
from processor.mapping.rows import Mapper
from processor.operations.formulas import by_cases, check_condition, checked_values, column_type, holds, names_in
from processor.operations.model import ORIGIN, require_columns, row_problems
from processor.values.sql import compute


def _sorting(operation: Operation, schema: Schema) -> list[tuple[Text, bool]]:
    """Each column, and whether it descends."""
    order = []
    for text in operation.sort:
        found = (
            None if text in schema else re.fullmatch(r"-(.+)|(.+?)\s+(?:(desc)|asc)(?:ending)?", text, re.IGNORECASE)
        )
        order.append(
            (Text.at(text.where, found[1] or found[2]), bool(found[1] or found[3])) if found else (text, False)
        )
    return order


def _changed(parts: Iterable[Part], change: Callable[[Table], Table]) -> Iterator[Part]:
    """A generator would hold on to each part while the next is made."""
    return map(lambda part: part.with_table(change(part.table())), parts)  # noqa: C417


def columns_after(operation: Operation, schema: Schema) -> Schema:
    """The result's columns. Mistakes in the steps are raised here, before any data is read."""
    mistakes, result = Mistakes(), dict(schema)
    for name, rule in operation.columns.items():
        with mistakes.collecting():
            result[str(name)] = column_type(name, rule, result)
        result.setdefault(str(name), pl.String())
    checks = operation.checks
    for condition in (*operation.include, *checks.assertions):
        with mistakes.collecting():
            check_condition(condition, result)
    named = [*(operation.distinct or ()), *(name for name, _ in _sorting(operation, result)), *checks.not_null]
    require_columns([*named, *(name for key in checks.unique for name in key)], result, mistakes)
    mistakes.raise_any()
    return result


@dataclass
class Steps:
    operation: Operation
    before: Schema
    after: Schema
    mapper: Mapper
    store: Store
    keep_groups: bool  # a later operation takes the result group by group

    def apply(self, parts: Iterable[Part]) -> Iterator[Part]:
        operation, checks = self.operation, self.operation.checks
        rules = operation.columns.values()
        cases = [case.when for rule in rules if not isinstance(rule, Formula) for case in rule if case.when]
        conditions: list[Condition] = [
            *(rule for rule in rules if isinstance(rule, Formula)),
            *cases,
            *operation.include,
            *checks.assertions,
        ]
        needed = {name for condition in conditions for name in names_in(condition)} | {
            *operation.columns,
            *checks.not_null,
        }
        needed |= {
            *self._distinct,
            *(name for name, _ in _sorting(operation, self.after)),
            *(n for key in checks.unique for n in key),
        }
        if needed:
            parts = _changed(parts, lambda table: derive(table, self.mapper, needed))
        if any(isinstance(own, Formula) and own.across_rows for own in conditions):
            parts = self._as_one(parts)
        if operation.columns or operation.include:
            parts = _changed(parts, self._row_by_row)
        if operation.distinct is not None or operation.sort or checks.unique:
            parts = self._whole(self._kept(parts))
        rows = 0
        for part in parts:
            rows += part.height
            if checks.not_null or checks.assertions:
                self._check(part.table())
            yield from self._by_group(part) if self.keep_groups and part.group is None else [part]
            del part  # not to be held while the next is made
        self._check_count(rows)

    @property
    def _distinct(self) -> list[str]:
        distinct = self.operation.distinct
        return list(dict.fromkeys(map(str, distinct or filter(is_output, self.after)))) if distinct is not None else []

    def _kept(self, parts: Iterable[Part]) -> list[Part]:
        def marked(part: Part) -> Part:
            if not self.keep_groups or part.group is None:
                return part
            return part.with_table(part.table().with_columns([repeated(GROUP, part.group, part.height)]))

        return self.store.keep_all(map(marked, parts))

    def _as_one(self, parts: Iterable[Part]) -> Iterator[Part]:
        """A window or an aggregate in a formula must see every row."""
        kept = self._kept(parts)
        yield Part.of(
            Table.of(stacked(kept, self.before).collect()), None, frozenset().union(*(part.files for part in kept))
        )

    def _by_group(self, part: Part) -> Iterator[Part]:
        frame = part.table().conformed({GROUP: pl.String()}).frame()
        for (group,), rows in frame.partition_by(GROUP, as_dict=True, include_key=False).items():
            yield Part.of(Table.of(rows), group, part.files)

    def _row_by_row(self, table: Table) -> Table:
        schema = dict(self.before)
        for name, rule in self.operation.columns.items():
            if isinstance(rule, Formula):
                values = checked_values(compute(rule, table, schema), rule, table, self.operation, self.mapper.findings)
            else:
                values = by_cases(str(name), rule, table, schema)
            table, schema[name] = table.with_columns([values.alias(name)]), values.dtype
        for condition in self.operation.include:
            kept = holds(condition, table, schema).fill_null(False).arg_true()
            self.mapper.account.count_rows("left out by `include`", table.height - len(kept))
            if len(kept) < table.height:  # copied if few are left, so that the rest can be freed
                table = Table.of(table.gather(kept).frame()) if len(kept) * 2 < table.height else table.gather(kept)
        return table

    def _whole(self, parts: list[Part]) -> Iterator[Part]:
        operation, files = self.operation, frozenset().union(*(part.files for part in parts))
        # Columns that no part has stay absent, so that a later merge can tell who supplies them.
        used = {
            *self._distinct,
            *(name for name, _ in _sorting(operation, self.after)),
            *(n for key in operation.checks.unique for n in key),
        }
        rows = stacked(parts, {**{name: dtype for name, dtype in self.after.items() if name in used}, **ORIGIN})
        if self._distinct:
            rows = rows.unique(self._distinct, keep="first", maintain_order=True)
        if order := _sorting(operation, self.after):
            rows = rows.sort(
                [name for name, _ in order],
                descending=[down for _, down in order],
                nulls_last=True,
                maintain_order=True,
            )
        for key in operation.checks.unique:
            names = list(dict.fromkeys(map(str, key)))
            again = rows.group_by(names).agg(pl.len().alias(GROUP + "size")).filter(pl.col(GROUP + "size") > 1)
            bad = rows.select(*names, *ORIGIN).join(
                again, on=names, how="semi", nulls_equal=True, maintain_order="left"
            )
            self._fail(
                bad.collect(), names, f"unique: {', '.join(names)}", "Add a column to `unique`, or use `distinct`."
            )
        if operation.distinct is None and not order:
            yield from parts
            return
        rows_out = 0
        for table in self.store.collect(rows, parts):
            rows_out += table.height
            yield Part.of(table, None, files)
        self.mapper.account.count_rows("repeats dropped by `distinct`", sum(part.height for part in parts) - rows_out)

    def _check(self, table: Table) -> None:
        checks, visible = self.operation.checks, [name for name in self.after if is_output(name)]
        for name in checks.not_null:
            bad = table.gather(table.conformed({name: self.after[name]}).frame([name]).to_series().is_null().arg_true())
            shown = list(dict.fromkeys([str(name), *visible[:4]]))
            self._fail(
                self._rows(bad, shown),
                shown,
                f"not-null: {name}",
                "Mend those records, or leave them out with `include`.",
            )
        for formula in checks.assertions:
            bad = table.gather((~holds(formula, table, self.after)).fill_null(False).arg_true())
            shown = list(dict.fromkeys([*(name for name in self.after if name in formula.words), *visible[:2]]))
            self._fail(
                self._rows(bad, shown),
                shown,
                f"assert: {formula.text}",
                "Mend those records, or leave them out with `include`.",
            )

    def _rows(self, table: Table, shown: list[str]) -> pl.DataFrame:
        return table.conformed({name: self.after[name] for name in shown}).frame([*shown, *ORIGIN])

    def _fail(self, rows: pl.DataFrame, shown: list[str], check: str, remedy: str) -> None:
        cause = f"the check `{check}` of {self.operation.name} fails"
        remedy = f"{remedy} ({self.operation.checks.where})"
        self.mapper.findings.problems.append(row_problems(rows, shown, cause, remedy, self.operation))

    def _check_count(self, rows: int) -> None:
        checks = self.operation.checks
        for bound, fails in (
            (f"min: {checks.least_rows}", rows < (checks.least_rows or 0)),
            (f"max: {checks.most_rows}", checks.most_rows is not None and rows > checks.most_rows),
        ):
            if fails:
                cause = f"the check `rows: {{{bound}}}` of {self.operation.name} fails"
                remedy = "Look for a missing or repeated file, or change the check."
                self.mapper.findings.problems.append(
                    problems.problems(
                        cause,
                        remedy,
                        file=checks.where.file,
                        line=checks.where.line,
                        raw=str(rows),
                        detail=f"it has {rows:,} rows",
                    )
                )
