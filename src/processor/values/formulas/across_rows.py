"""Aggregates and windows.

Each is computed by itself, from columns that hold its arguments, and becomes a column for the rest of its formula.
So what is inside and outside it is computed a row at a time, and fails as any formula does.
"""

from collections.abc import Callable, Sequence

from processor.config.formulas import ACROSS_ROWS
from processor.core.structs import Struct, field, replace
from processor.values.formulas.arithmetic import as_number
from processor.values.formulas.casts import as_text, in_days
from processor.values.formulas.conditions import alternatives, case, condition
from processor.values.formulas.database import SqlError
from processor.values.formulas.functions import misfit
from processor.values.formulas.syntax import Node, arguments
from processor.values.formulas.terms import (
    BOOLEAN,
    FLOAT,
    INTEGER,
    NULL,
    WIDE_INTEGER,
    Cause,
    MistakeError,
    Term,
    build,
    column,
    column_name,
    converted,
    finite,
)

ROW = "row_place"  # the column that numbers the rows

_SPELLINGS = {
    "count_star": "count",
    "countif": "count_if",
    "mean": "avg",
    "stdev": "stddev",
    "stdev_samp": "stddev",
    "var": "variance",
    "covar": "covar_samp",
    "every": "bool_and",
    "listagg": "string_agg",
    "group_concat": "string_agg",
    "array_agg": "list",
    "approx_quantile": "quantile_disc",
    **dict.fromkeys(["max_by", "arg_max", "argmax"], "arg_max_null"),
    **dict.fromkeys(["min_by", "arg_min", "argmin"], "arg_min_null"),
}
_BY_ROW_ORDER = {"first", "last", "any_value", "string_agg", "list", "mode", "arg_max_null", "arg_min_null"}
_BY_ROW_ORDER |= {"first_value", "last_value", "nth_value"}
_NUMBERING = {"row_number", "ntile", "lag", "lead"}
_RANKING = {"rank", "dense_rank", "percent_rank", "cume_dist"}
_ORDER_FREE = {"count", "count_if", "approx_count_distinct", "min", "max", "bool_and", "bool_or"}
_BOUNDS = {"UNBOUNDED_PRECEDING": "UNBOUNDED PRECEDING", "UNBOUNDED_FOLLOWING": "UNBOUNDED FOLLOWING"}


class Call(Struct, frozen=True):
    result: Term  # the column that it becomes
    sql: str  # over its operands' columns
    operands: tuple[Term, ...]
    is_window: bool
    is_order_free: bool  # its result is the same in whatever order its rows are taken
    groups: tuple[str, ...] | None  # the columns to group by; None if its SQL has an OVER


def looks_across_rows(node: Node) -> bool:
    return node["class"] == "WINDOW" or node["function_name"] in ACROSS_ROWS


class _Writer(Struct):
    """Writes one call, and keeps the operands that it refers to."""

    translate: Callable[[Node], Term]
    operands: list[Term] = field(default_factory=list)

    def value(self, node: Node) -> Term:
        return finite(in_days(self.translate(node)))

    def slot(self, term: Term) -> str:
        if term not in self.operands:
            self.operands.append(term)
        return f"{{{self.operands.index(term)}}}"

    def orders(self, orders: Sequence[Node]) -> list[str]:
        def order(item: Node) -> str:
            direction = "DESC" if item["type"] == "DESCENDING" else "ASC"
            nulls = "NULLS FIRST" if item["null_order"] == "NULLS FIRST" else "NULLS LAST"
            return f"{self.slot(self.value(item['expression']))} {direction} {nulls}"

        return [order(item) for item in orders]

    def row(self) -> str:
        return self.slot(column(ROW, INTEGER))

    def frame(self, node: Node) -> str:
        def bound(side: str) -> str:
            if node[side] in _BOUNDS or node[side].startswith("CURRENT_ROW"):
                return _BOUNDS.get(node[side], "CURRENT ROW")
            return f"{self.slot(self.translate(node[side + '_expr']))} {node[side].split('_')[1]}"

        units = [unit for unit in ("RANGE", "GROUPS") if node["start"].endswith(unit) or node["end"].endswith(unit)]
        exclude = node["exclude_clause"].replace("NO_OTHER", "NO OTHERS").replace("_", " ")
        return f"{units[0] if units else 'ROWS'} BETWEEN {bound('start')} AND {bound('end')} EXCLUDE {exclude}"


def call_across_rows(node: Node, translate: Callable[[Node], Term]) -> Call:
    written: str = node["function_name"]
    name, is_window = _SPELLINGS.get(written, written), node["class"] == "WINDOW"
    if written not in ACROSS_ROWS:
        raise MistakeError(f"{written.upper()} is no aggregate or window function, so it takes no OVER.")
    if not is_window and name in (*_NUMBERING, *_RANKING, "nth_value"):
        raise MistakeError(f"{written.upper()} needs a window, as in {written.upper()}(...) OVER (ORDER BY day).")
    writer = _Writer(translate)
    values = [writer.value(argument) for argument in arguments(node)]
    partitions = [writer.value(partition) for partition in node.get("partitions", [])]
    by_groups = not is_window or _takes_whole_partitions(name, node)
    try:
        template = _template(name, node, values, partitions, writer, by_groups=by_groups)
        stand_ins = [_stand_in(term) for term in writer.operands]
        called = build(template, *stand_ins)
    except SqlError as error:
        raise misfit(written, values, error) from None
    keys = [term for term in partitions if term.inputs] if by_groups else []
    groups = tuple(dict.fromkeys(term.column for term in keys))
    return Call(
        result=column(column_name(f"{called.sql} {groups} {is_window}"), called.type),
        sql=called.sql,
        operands=tuple(term for term in (*writer.operands, *keys) if term.inputs),
        is_window=is_window,
        is_order_free=name in _ORDER_FREE or name in ("sum", "total", "avg") and values[0].type != FLOAT,
        groups=groups if by_groups else None,
    )


def _stand_in(term: Term) -> Term:
    if not term.inputs:
        return term
    return stored(term.column, term.type) if term.type == WIDE_INTEGER else column(term.column, term.type)


def stored(name: str, sql_type: str) -> Term:
    """A column that an earlier step made. Arrow holds a wide integer as a decimal, and a float is yet to be checked."""
    term = column(name, sql_type)
    if sql_type == WIDE_INTEGER:
        return replace(term, sql=f"CAST({name} AS {sql_type})")
    return replace(term, sql=f"({name})", may_be_infinite=True) if sql_type == FLOAT else term


def _takes_whole_partitions(name: str, node: Node) -> bool:
    """Then GROUP BY gives the same, in a third of the time."""
    if name in (*_NUMBERING, *_RANKING, "nth_value") or node["orders"] or node["ignore_nulls"]:
        return False
    ends = ("CURRENT_ROW_RANGE", "UNBOUNDED_FOLLOWING")
    return node["start"] == "UNBOUNDED_PRECEDING" and node["end"] in ends and node["exclude_clause"] == "NO_OTHER"


def _template(
    name: str, node: Node, values: list[Term], partitions: list[Term], writer: _Writer, *, by_groups: bool
) -> str:
    inner = node["arg_orders"] if "arg_orders" in node else node["order_bys"]["orders"]
    if name.startswith("quantile") and len(values) == len(inner) == 1:  # PERCENTILE_CONT(0.5) WITHIN GROUP (...)
        fraction = build("- {0}", values[0]) if inner[0]["type"] == "DESCENDING" else values[0]
        values, inner = [writer.value(inner[0]["expression"]), fraction], []
    if name == "mode" and not values and len(inner) == 1:
        values, inner = [writer.value(inner[0]["expression"])], []
    values, kept = _typed(name, values), ""
    if only := node.get("filter") or node.get("filter_expr"):
        test = condition(writer.value(only))
        values = [case([test], [term, Term("NULL", NULL)]) if term.checks else term for term in values]
        kept = f" FILTER (WHERE {writer.slot(test)})"
    if node["distinct"] and name in ("string_agg", "list") and not inner and by_groups:
        return _each_once(name, [writer.slot(term) for term in values], kept)
    order, over = writer.orders(inner), ""
    if order and not node["distinct"]:
        order.append(writer.row())
    if not by_groups:
        over, ties = _over(name, node, partitions, writer)
        order = order or ties
    listed = ", ".join(map(writer.slot, values)) or ("*" if name == "count" else "")
    inside = f"{'DISTINCT ' * node['distinct']}{listed}{' ORDER BY ' * bool(order)}{', '.join(order)}"
    inside += " IGNORE NULLS" * node.get("ignore_nulls", False)
    called = f"{_function(name, values, by_groups=by_groups)}({inside}){kept}{over}"
    return f"CAST(COALESCE({called}, 0) AS DOUBLE)" if name == "total" else called


def _typed(name: str, values: list[Term]) -> list[Term]:
    if name in ("lag", "lead") and len(values) == 3:
        value, default = alternatives([values[0], values[2]])
        value_type = build("COALESCE({0}, {1})", value, default).type
        return [converted(value, value_type), values[1], converted(default, value_type)]
    if not values:
        return values
    first, *rest = values
    if name == "string_agg":
        return [as_text(first), *rest]
    if first.type == NULL or first.type == BOOLEAN and name not in (*_ORDER_FREE, *_BY_ROW_ORDER, *_NUMBERING):
        first = as_number(first)
    if name.startswith(("median", "quantile", "mad")) and first.is_number:  # a decimal's would be cut to its digits
        first = converted(first, FLOAT)
    if first.type == WIDE_INTEGER and name == "ntile":
        first = converted(first, INTEGER, Cause.OVERFLOW)
    return [first, *rest]


def _function(name: str, values: Sequence[Term], *, by_groups: bool) -> str:
    if name in ("sum", "total", "avg") and values and values[0].type == FLOAT:
        return "favg" if name == "avg" else "fsum"  # these carry their rounding errors along
    if by_groups and name in ("first_value", "last_value"):
        return name.removesuffix("_value")
    return "sum" if name == "total" else name


def _each_once(name: str, values: Sequence[str], kept: str) -> str:
    """In order of first appearance, where DuckDB's DISTINCT has no order."""
    items = f"list({values[0]}){kept}"
    once = f"list_transform([{items}], lambda a: list_filter(a, lambda b, place: list_position(a, b) = place))[1]"
    return once if name == "list" else f"array_to_string({once}, {values[1] if values[1:] else repr(',')})"


def _over(name: str, node: Node, partitions: Sequence[Term], writer: _Writer) -> tuple[str, list[str]]:
    """The OVER clause, and an order for the function's arguments if the clause cannot hold one.

    Rows that tie go in the order in which they came, unless the window's meaning rests on their being tied.
    """
    order, ties = writer.orders(node["orders"]), []
    has_peers = name in _RANKING or any(node[side].endswith(("RANGE", "GROUPS")) for side in ("start", "end"))
    has_peers |= node["exclude_clause"] in ("GROUP", "TIES")
    is_the_first = name == "first_value" and node["start"] == "UNBOUNDED_PRECEDING" and not node["ignore_nulls"]
    if name in _NUMBERING or is_the_first or not has_peers:
        order.append(writer.row())
    elif name in _BY_ROW_ORDER and not node["distinct"]:
        ties = [*order, writer.row()]
    clauses = [
        f"PARTITION BY {', '.join(map(writer.slot, partitions))}" if partitions else "",
        f"ORDER BY {', '.join(order)}" if order else "",
        writer.frame(node),
    ]
    return f" OVER ({' '.join(clauses)})", ties
