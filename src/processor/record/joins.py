"""What a reader should know of an operation's joins: the rows that found no match, and those that were repeated."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from processor.core.errors import counted, listed
from processor.core.ledger import JoinAccount, JoinSide, KeyCleaning, OperationAccount


def _steps(operations: Iterable[OperationAccount]) -> Iterator[tuple[str, list[JoinAccount]]]:
    """An operation joins its tables one by one, in each group. A step is the nth join of all its groups."""
    for operation in operations:
        steps: dict[int, list[JoinAccount]] = defaultdict(list)
        seen: Counter[str | None] = Counter()
        for join in operation.joins:
            seen[join.group] += 1
            steps[seen[join.group]].append(join)
        yield from ((operation.name, joins) for joins in steps.values())


def _joined(first: JoinAccount, joins: Sequence[JoinAccount]) -> str:
    return first.right.name + (" and its like in the other groups" if len(joins) > 1 else "")


def repeats(operations: Iterable[OperationAccount]) -> Iterator[str]:
    for name, joins in _steps(operations):
        repeating = [
            join for join in joins if join.repeats is not None and (join.repeats or join.relationship != "many-to-one")
        ]
        if repeating:
            columns = dict.fromkeys(column for join in repeating for column in join.repeats or ())
            inflated = f" Sums of {listed(columns, 20)} are inflated." if columns else ""
            before, after = sum(join.left.rows for join in joins), sum(join.rows_out for join in joins)
            yield (
                f"{name} repeats rows as it joins {_joined(repeating[0], joins)} ({repeating[0].relationship}): "
                f"{before:,} rows before, {after:,} after.{inflated}"
            )


def matches(operations: Iterable[OperationAccount]) -> Iterator[str]:
    for name, joins in _steps(operations):
        sides = (
            _unmatched([join.left for join in joins], "rows before it"),
            _unmatched([join.right for join in joins], "rows in it"),
        )
        found = " and ".join(filter(None, sides))
        yield f"{name} joins {_joined(joins[0], joins)}: " + (
            f"no match for {found}." if found else "every row matches."
        )


def _unmatched(sides: Sequence[JoinSide], rows: str) -> str:
    unmatched = sum(side.unmatched for side in sides)
    example = next((f" (such as {key})" for side in sides for key in side.sample_keys), "")
    return f"{unmatched:,} of the {sum(side.rows for side in sides):,} {rows}{example}" if unmatched else ""


def near_matches(operations: Iterable[OperationAccount]) -> Iterator[str]:
    for name, joins in _steps(operations):
        by_difference: dict[str, list[tuple[JoinAccount, KeyCleaning]]] = defaultdict(list)
        for join in joins:
            if join.cleaning:
                by_difference[join.cleaning.difference].append((join, join.cleaning))
        for difference, found in by_difference.items():
            first, cleaning = found[0]
            rows = counted(sum(cleaning.rows for _, cleaning in found), "unmatched row")
            remedies = "; ".join(
                f"map {key} as _{key}, and give {key} the formula {formula}"
                for key, formula in cleaning.formulas.items()
            )
            yield (
                f"As {name} joins {_joined(first, [join for join, _ in found])}, {rows} would match without "
                f"{difference}." + (f" If they should, edit the var_map: {remedies}" if remedies else "")
            )
