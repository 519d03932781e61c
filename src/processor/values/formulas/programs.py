"""A formula, checked against its columns' types and written as SQL that is right at every depth."""

import math
from collections.abc import Mapping
from functools import lru_cache

import polars as pl

from processor.config.formulas import Formula
from processor.core.errors import ConfigError, did_you_mean, listed
from processor.core.structs import Struct, field, replace
from processor.core.tables import HIDDEN, Schema
from processor.values.formulas import conditions, functions
from processor.values.formulas.across_rows import Call, call_across_rows, looks_across_rows, stored
from processor.values.formulas.casts import cast, in_days, target_type
from processor.values.formulas.catalog import CHANGING
from processor.values.formulas.database import SqlError, column_type
from processor.values.formulas.syntax import Node, arguments, tree
from processor.values.formulas.terms import (
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT,
    INTEGER,
    MOST_DIGITS,
    NULL,
    TEXT,
    TOO_LONG,
    Cause,
    MistakeError,
    Term,
    build,
    column,
    column_name,
    converted,
    finite,
    slots,
    text,
)

_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
_OPERATORS = {"OPERATOR_IS_NULL": "{0} IS NULL", "OPERATOR_IS_NOT_NULL": "{0} IS NOT NULL"}
_AS_FUNCTIONS = {
    "OPERATOR_COALESCE": "coalesce",
    "ARRAY_EXTRACT": "array_extract",
    "ARRAY_SLICE": "array_slice",
    "ARRAY_CONSTRUCTOR": "list_value",
}
_DTYPES = {
    BOOLEAN: pl.Boolean(),
    INTEGER: pl.Int64(),
    FLOAT: pl.Float64(),
    DATE: pl.Date(),
    DATETIME: pl.Datetime("us"),
}


class Program(Struct, frozen=True):
    formula: Formula
    result: Term
    dtype: pl.DataType
    columns: Mapping[str, pl.DataType]  # those that it reads, by their users' names
    calls: tuple[Call, ...]  # its aggregates and windows, each after those inside it


class _UnknownColumnError(Exception):
    pass


def program(formula: Formula, schema: Schema) -> Program:
    """Raises ConfigError for a formula that could never be computed."""
    named = tuple((name, schema[name]) for name in sorted(formula.words) if name in schema)
    try:
        return _program(formula, named)
    except _UnknownColumnError as unknown:
        near = did_you_mean(str(unknown), [name for name in schema if not name.startswith(HIDDEN)])
        raise mistake(formula, f"there is no column \"{unknown}\". {near} Text goes in 'single quotes'.") from None
    except MistakeError as error:
        texts = [name for name, _ in named if column_name(name) in error.texts]
        raise mistake(formula, f"{error} These columns are text: {listed(texts)}." if texts else str(error)) from None
    except SqlError as error:
        raise mistake(formula, f"{error}. Correct it; docs/formulas.md has examples.") from None
    except RecursionError:
        raise mistake(formula, TOO_LONG) from None


def mistake(formula: Formula, reason: str) -> ConfigError:
    return ConfigError(f"{formula.where}: the formula {formula.text[:200]} cannot be computed: {reason}")


@lru_cache(maxsize=4096)
def _program(formula: Formula, named: tuple[tuple[str, pl.DataType], ...]) -> Program:
    translator = _Translator(dict(named))
    root = tree(formula.text, translator.schema)
    result = _storable(translator.term(root))
    return Program(
        formula=formula,
        result=result,
        dtype=_dtype(result, is_declared=root["class"] == "CAST", columns=translator.used),
        columns=translator.used,
        calls=tuple(translator.calls.values()),
    )


def _storable(term: Term) -> Term:
    """In one of the var_map's types. Lists and times become text later."""
    term = in_days(term)
    if term.is_integer:
        return converted(term, INTEGER, Cause.OVERFLOW if "HUGE" in term.type or term.type == "UBIGINT" else None)
    if term.is_moment:
        term = converted(term, DATE if term.type == DATE else DATETIME)
        if term.checks:  # it was computed, perhaps into a year that no output can hold
            far = "{0} NOT BETWEEN DATE '0001-01-01' AND TIMESTAMP '9999-12-31 23:59:59.999999'"
            failing = f"CASE WHEN {far} THEN CAST('?' || {{0}} AS {term.type}) ELSE {{0}} END"
            return build(failing, term, fails=Cause.OVERFLOW)
        return term
    if term.is_decimal or term.type in (*_DTYPES, "TIME") or term.type.endswith("[]"):
        return term
    return converted(term, TEXT)


def _dtype(term: Term, *, is_declared: bool, columns: Schema) -> pl.DataType:
    """A decimal has all 38 digits, unless a CAST or the column that it comes from says how many."""
    if not term.is_decimal:
        return _DTYPES.get(term.type, pl.String())
    dtype = pl.Decimal(*term.digits)
    return dtype if is_declared or dtype in columns.values() else pl.Decimal(MOST_DIGITS, dtype.scale)


class _Translator(Struct):
    schema: Schema
    used: dict[str, pl.DataType] = field(default_factory=dict)
    calls: dict[str, Call] = field(default_factory=dict)

    def term(self, node: Node) -> Term:
        match node["class"]:
            case "COLUMN_REF":
                return self._column(".".join(node["column_names"]))
            case "CONSTANT":
                return _constant(node["literal"])
            case "FUNCTION" | "WINDOW":
                return self._function(node)
            case "CAST":
                return cast(self._finite(node["child"]), _type_named(node["type_expr"]), or_null=node["try_cast"])
            case "COMPARISON":
                sign, sides = _COMPARISONS[node["type"]], [node["left"], node["right"]]
                ordered = "THAN" in node["type"]
                return self._compared(f"{{0}} {sign} {{1}}", sides, ordered=ordered, takes_no_null=sign in ("=", "<>"))
            case "BETWEEN":
                operands = [node["input"], node["lower"], node["upper"]]
                return self._compared("{0} BETWEEN {1} AND {2}", operands, ordered=True)
            case "CONJUNCTION":
                return conditions.joined(node["type"].split("_")[1], [self.term(child) for child in node["children"]])
            case "CASE":
                tests = [self.term(branch["when_expr"]) for branch in node["case_checks"]]
                results = [*(branch["then_expr"] for branch in node["case_checks"]), node["else_expr"]]
                return conditions.case(tests, [self._finite(result) for result in results])
            case "OPERATOR":
                return self._operator(node["type"], node["children"])
        raise _unsupported(node["class"])

    def _finite(self, node: Node) -> Term:
        return finite(self.term(node))

    def _column(self, name: str) -> Term:
        if name not in self.schema:
            raise functions.changing(name) if name.lower() in CHANGING else _UnknownColumnError(name)
        self.used[name] = self.schema[name]
        return column(column_name(name), column_type(self.schema[name]))

    def _function(self, node: Node) -> Term:
        name = node["function_name"]
        if node["schema"]:
            raise MistakeError(f"write {name.upper()}({node['schema']}), not {node['schema']}.{name}().")
        if looks_across_rows(node):
            call = call_across_rows(node, self.term)
            self.calls[call.result.sql] = call
            return stored(call.result.sql, call.result.type)
        if node["distinct"] or node["filter"] or node["order_bys"]["orders"]:
            raise MistakeError(f"{name.upper()} is no aggregate, so it takes no DISTINCT, FILTER or ORDER BY.")
        operands = []
        for argument in arguments(node):  # a loop, since a long sum nests deeply and a comprehension is a frame too
            operands.append(self.term(argument))  # noqa: PERF401
        return functions.call(name, operands)

    def _compared(
        self, template: str, nodes: list[Node], *, ordered: bool = False, takes_no_null: bool = False
    ) -> Term:
        terms = [self._finite(node) for node in nodes]
        if takes_no_null and any(term.sql == "NULL" for term in terms):
            raise MistakeError("a comparison with NULL is never true. Write x IS NULL, or x IS NOT NULL.")
        return build(template, *(conditions.comparable if ordered else conditions.equatable)(terms))

    def _operator(self, operator: str, children: list[Node]) -> Term:
        if operator in ("COMPARE_IN", "COMPARE_NOT_IN"):
            template = f"{{0}} {'NOT ' * ('NOT' in operator)}IN ({slots(children, 1)})"
            return self._compared(template, children, takes_no_null=True)
        operands = [self._finite(child) for child in children]
        if operator == "OPERATOR_NOT":
            return build("NOT {0}", conditions.condition(operands[0]))
        if operator == "OPERATOR_TRY":
            tried = f"TRY(CASE WHEN {operands[0].failure} IS NULL THEN {operands[0].sql} END)"
            return Term(tried, operands[0].type, operands[0].inputs)
        if operator in _AS_FUNCTIONS:
            return functions.call(_AS_FUNCTIONS[operator], operands)
        if operator in _OPERATORS:
            return build(_OPERATORS[operator], *operands)
        raise _unsupported(operator)


def _constant(written: Node) -> Term:
    if written["kind"] == "STRING":
        return text(written.get("text", ""))
    if written["kind"] == "NULL_LITERAL":
        return Term("NULL", NULL)
    if written["kind"] not in ("INTEGER", "NUMERIC", "BOOLEAN"):
        raise _unsupported(written["kind"])
    term = replace(build(written["text"]), written=written["text"])
    if term.type != BOOLEAN and not (term.is_number and math.isfinite(float(written["text"]))):
        raise MistakeError(f"{term.written} is too large a number.")
    return term


def _type_named(node: Node) -> str:
    if any(size["class"] != "CONSTANT" for size in node["children"]):
        raise _unsupported("a CAST to a list")
    return target_type(node["type_name"], [_constant(size["literal"]).sql for size in node["children"]])


def _unsupported(what: str) -> MistakeError:
    examples = {"SUBQUERY": "ANY, ALL or a query; write x IN (1, 2)", "STAR": "* or COLUMNS; name each column"}
    return MistakeError(f"a formula cannot hold {examples.get(what, what)}.")
