"""What formulas give, refuse and fail on."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from schema import SchemaError

from conftest import REPOSITORY, UNLIMITED
from processor.config.formulas import Formula, Summed
from processor.core.errors import ConfigError, DataError, Where
from processor.core.tables import Table
from processor.values.formulas import aggregate, aggregate_type, compute, result_type

ROWS = pl.DataFrame(
    {
        "i": [7, -7, 0, None],
        "I": [1, 1, 1, 1],
        "j": [2, 2, 3, 5],
        "x": [2.5, -3.7, 1234.0, None],
        "m": pl.Series([Decimal("10.25"), Decimal("-3.50"), Decimal("0.05"), None], dtype=pl.Decimal(12, 2)),
        "s": ["ab-12 cD", "Peña x-3", "45", None],
        "n": ["12", "-3", "007", None],
        "k": ["a", "b", "a", "a"],
        "b": [True, False, True, None],
        "d": [date(2020, 3, 4), date(2021, 1, 3), date(1999, 12, 31), None],
        "t": [datetime(2020, 3, 5, 12), datetime(2021, 1, 3), datetime(2000, 1, 1, 6), None],
        "end": [1, 2, 3, 4],
        "group": [1, 1, 2, 2],
    }
)


def parsed(text):
    return Formula.parse(text, Where("config.yaml", 5))


def computed(text, rows=ROWS):
    (result,) = compute([parsed(text)], Table.of(rows), rows.schema)
    assert result.values.dtype == result_type(parsed(text), rows.schema)
    return result


def examples(listed):
    return [tuple(part.strip() for part in line.split(" => ")) for line in listed.strip().splitlines()]


def shown(values):
    return "|".join(values.cast(pl.String).fill_null(""))


# Released configs rely on these, and DuckDB by itself gives most of them otherwise.
KEPT = r"""
    '' => |||
    I + i => 8|-6|1|
    100000 * 100000 + j => 10000000002|10000000002|10000000003|10000000005
    i * 1.5 => 10.5|-10.5|0.0|
    m * m => 105.0625|12.2500|0.0025|
    i / j => 3.5|-3.5|0.0|
    DIV(i, j) => 3|-3|0|
    x // 2 => 1|-1|617|
    MOD(i, j) => 1|-1|0|
    b + b => 2|0|2|
    9223372036854775807 * j - 9223372036854775807 * j + j => 2|2|3|5
    CASE group WHEN 1 THEN end ELSE -end END => 1|2|-3|-4
    n = 12 => true|false|false|
    n IN (7, -3) => false|true|false|
    i <=> NULL => false|false|false|true
    d BETWEEN '2020-01-01' AND '2020-12-31' => true|false|false|
    d - '2020-01-01' => 63.0|368.0|-7306.0|
    t - d => 1.5|0.0|1.25|
    d + j => 2020-03-06|2021-01-05|2000-01-03|
    d + INTERVAL '1 month' => 2020-04-04|2021-02-03|2000-01-31|
    d - DATE '2020-01-01' > INTERVAL '100 days' => false|true|false|
    i <> 0 AND j / i > 0 => true|false|false|
    j / i > 0 AND i <> 0 => true|false|false|
    i = 0 OR j / i > 0 => true|false|true|
    CAST(x AS INT) => 2|-3|1234|
    m::int => 10|-3|0|
    TRY_CAST('3.7' AS INT) => |||
    CAST('3.7' AS FLOAT) => 3.7|3.7|3.7|3.7
    CAST(x AS NUMERIC) => 2.500000000|-3.700000000|1234.000000000|
    ROUND(m, 1) => 10.30|-3.50|0.10|
    FLOOR(i) => 7|-7|0|
    LOG(8, 2) => 3.0|3.0|3.0|3.0
    BIT_AND(i, j) => 2|0|0|
    COALESCE(i, 'none') => 7|-7|0|none
    CASE WHEN b THEN '01' ELSE 2 END => 01|2|01|2
    DATE('04/03/2020', '%d/%m/%Y') => 2020-03-04|2020-03-04|2020-03-04|2020-03-04
    STRFTIME(d, '%F, Q%q,%e') => 2020-03-04, Q1, 4|2021-01-03, Q1, 3|1999-12-31, Q4,31|
    DATE_PART('isoweek', d) => 10|53|52|
    INITCAP(s) => Ab-12 Cd|Peña X-3|45|
    UPPER('straße') => STRASSE|STRASSE|STRASSE|STRASSE
    TRIM(' ' || k) => a|b|a|a
    LPAD(n, j, '0') => 12|-3|007|
    SUBSTR(s, -1, 4) => ab|Pe|45|
    SPLIT_PART(s, '-', 2) => 12 cD|3||
    CONCAT_WS('-', k, i) => a-7|b--7|a-0|a
    REGEXP_EXTRACT(s, '(\w+)', 1) => ab|Peña|45|
    REGEXP_LIKE(s, 'AB', 'i') => true|false|false|
    s NOT REGEXP '^a' => false|true|true|
    ARRAY_GET(STRING_TO_ARRAY(s, '-'), 1) => ab|Peña x|45|
    j - AVG(j) => -1.0|-1.0|0.0|2.0
    SUM(j - AVG(j)) => 0.0|0.0|0.0|0.0
    SUM(b) => 2|2|2|2
    TOTAL(CASE WHEN j > 9 THEN j END) => 0.0|0.0|0.0|0.0
    MEDIAN(m) => 0.05|0.05|0.05|0.05
    STRING_AGG(DISTINCT k, '+') => a+b|a+b|a+b|a+b
    SUM(j) OVER (PARTITION BY k) => 10|2|10|10
    SUM(j) OVER (ORDER BY j) => 4|4|7|12
    SUM(j) OVER (ORDER BY j ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) => 2|4|5|8
    ROW_NUMBER() OVER (PARTITION BY k) => 1|1|2|3
    ROW_NUMBER() OVER (ORDER BY j DESC) => 3|4|2|1
    LAG(i, 1, 0.5) OVER (ORDER BY j) => 0.5|7.0|-7.0|0.0
    d - LAG(d) OVER (ORDER BY d) => 7369.0|305.0||
"""
RIGHT_AT_DEPTH = r"""
    COALESCE(t - d, 0) / 2 => 0.75|0.0|0.625|0.0
    CAST(d - DATE '2020-01-01' AS INT) => 63|368|-7306|
    1 * 1.0 / 800000 * 100000 => 0.125|0.125|0.125|0.125
    POWER(1024, 4) => 1099511627776.0|1099511627776.0|1099511627776.0|1099511627776.0
    ROUND(x) => 3.0|-4.0|1234.0|
    ROUND(201 / 200, 2) => 1.01|1.01|1.01|1.01
    CAST(m AS DECIMAL(10,1)) => 10.3|-3.5|0.1|
    CAST(s AS VARCHAR(9)) => ab-12 cD|Peña x-3|45|
    TRY_CAST('03/04/20' AS DATE) => |||
    TRY(LN(I - 1)) => |||
    HOUR(d + INTERVAL '2 hours') => 2|2|2|
    IF(i = 0, 0, j / i) > 0 => true|false|false|
    ROW_NUMBER() OVER (ORDER BY i DESC) => 1|3|2|4
    SUM(j / i) FILTER (WHERE i > 0) > 0 => true|true|true|true
    LAST_VALUE(NULLIF(i, -7) IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) => 7|7|0|0
    STRING_AGG(k, '') OVER (ORDER BY j) => ab|ab|aba|abaa
"""


@pytest.mark.parametrize(("text", "expected"), examples(KEPT) + examples(RIGHT_AT_DEPTH))
def test_results(text, expected):
    result = computed(text)
    assert (shown(result.values), result.failures) == (expected, ())


@pytest.mark.parametrize(
    ("text", "rows", "cause"),
    [
        ("CASE WHEN j / i > 0.5 THEN 'high' ELSE 'low' END", [2], "divides by zero"),
        ("COALESCE(i, j / 0)", [3], "divides by zero"),
        ("j % i", [2], "divides by zero"),
        ("SUM(j / i) OVER (PARTITION BY k)", [2], "divides by zero"),
        ("9223372036854775805 + j > 0", [2, 3], "overflows"),
        ("i * 9223372036854775807", [0, 1], "overflows"),
        ("1 / EXP(x)", [2], "overflows"),
        ("LEAST(x * 1e308, 1)", [0, 1, 2], "overflows"),
        ("CORR(I, j)", [0, 1, 2, 3], "no finite number"),
        ("d + j * 1000000", [2], "overflows"),
        ("d + x", [0, 1], "part of a day"),
        ("CAST(s AS INT)", [0, 1], "does not fit"),
        ("LN(i)", [1, 2], "cannot take"),
    ],
)
def test_every_failing_row_is_found_and_is_null(text, rows, cause):
    result = computed(text)
    (failure,) = result.failures
    assert (failure.rows.to_list(), result.values.gather(rows).null_count()) == (rows, len(rows))
    assert cause in failure.cause
    assert "config.yaml, line 5" in failure.cause


def test_each_row_has_its_cause_and_other_formulas_are_untouched():
    formulas = [parsed("CASE WHEN j / i > 0 THEN CAST(s AS INT) ELSE 1 END"), parsed("j + 1")]
    failing, sound = compute(formulas, Table.of(ROWS), ROWS.schema)
    causes = {failure.cause.partition("line 5) ")[2][:7]: failure.rows.to_list() for failure in failing.failures}
    assert causes == {"divides": [2], "convert": [0]}
    assert (shown(failing.values), shown(sound.values), sound.failures) == ("|1||1", "3|3|4|6", ())


def test_failing_rows_of_a_large_table_keep_their_places():
    result = computed("1 / (a % 300000)", pl.DataFrame({"a": range(600_001)}))
    assert result.failures[0].rows.to_list() == [0, 300_000, 600_000]
    assert (result.values.null_count(), result.values[300_002]) == (3, 0.5)


def test_repeated_texts_give_what_each_would_alone():
    rows = pl.DataFrame({"s": ["a-1", None, "b", "c-22"] * 6000})
    result = computed(r"CAST(REGEXP_EXTRACT(COALESCE(s, '0'), '\d+') AS INT)", rows)
    assert result.values.to_list() == [1, 0, None, 22] * 6000
    assert result.failures[0].rows.to_list() == list(range(2, 24_000, 4))


MISTAKES = r"""
    s + n => These columns are text: n, s
    n > 5 => compares text and a number
    d > 2020 => compares a date and a number
    d > '03/04/2020' => is not a date
    t - d > INTERVAL '1 year' => no fixed number of days
    CASE WHEN i THEN 1 END => where a condition must
    RONUD(x) => Did you mean "ROUND"
    jj + 1 => Did you mean "j"
    i + => ends too soon
    s ~ '(' => missing )
    DATE_PART('yaer', d) => yaer
    STRFTIME(d, '%Q') => %Q
    CAST(s AS NUMBR) => there is no type
    LAG(i) => needs a window
    SUM(s) => SUM cannot take text
    current_setting('threads') => unsupported function
    "getenv"('HOME') => unsupported function
    main.version() => not main.version
    current_user => no column
    i = ANY([1]) => cannot hold
    RANDOM() => every run
    CURRENT_DATE => every run
    AGE(d) => every run
"""


@pytest.mark.parametrize(("text", "words"), examples(MISTAKES))
def test_mistakes_need_no_data(text, words):
    with pytest.raises(ConfigError, match=r"config\.yaml, line 5") as raised:
        result_type(parsed(text), ROWS.schema)
    assert words in str(raised.value)


@pytest.mark.parametrize("text", ["d >= 2020-01-01", "d < 3/4/2020"])
def test_a_date_needs_its_quotes(text):
    with pytest.raises(SchemaError, match="single quotes"):
        parsed(text)


def test_deep_formulas_are_computed_or_refused():
    assert shown(computed("NULLIF(" * 45 + "j" + ", 2)" * 45).values) == "||3|5"
    assert shown(computed(" + ".join(["j"] * 200)).values) == "400|400|600|1000"
    with pytest.raises(ConfigError, match="helper columns"):
        computed(" + ".join(["j"] * 3000))


def test_every_function_in_the_docs_works():
    page = (REPOSITORY / "docs" / "formulas.md").read_text(encoding="utf-8")
    table = page[page.index("## Functions") : page.index("Most of DuckDB")]
    rows = pl.DataFrame(
        {"a": [2020], "b": [2], "s": [None], "d": [date(2020, 1, 1)]}, schema_overrides={"s": pl.String}
    )
    texts = [text for text in re.findall(r"`(.+?)`", table) if text != "g"]
    assert len(texts) > 70
    assert [text for text in texts if computed(text, rows).failures] == ["EXP(a)"]


def test_the_sums_that_a_repeated_row_would_distort():
    text = "SUM(ALL a) + SUM(DISTINCT a) + avg(a * b) + SUM(c) FILTER (WHERE d) OVER (PARTITION BY k, y ORDER BY z)"
    assert parsed(text).summed == (
        Summed("avg(a * b)", frozenset("ab"), None, None),
        Summed("SUM(c)", frozenset("c"), "CASE WHEN  d THEN (c) END", frozenset("ky")),
    )


def test_threads_share_the_engine():
    def doubled(number):
        return computed("SUM(a) OVER (PARTITION BY a) * 2", pl.DataFrame({"a": [number]})).values.item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(doubled, range(60))) == list(range(0, 120, 2))


def test_ties_in_a_window_go_in_the_order_of_the_rows():
    rows = pl.DataFrame(np.random.default_rng(0).integers(0, 4, (20_000, 2)), schema=["k", "day"]).with_row_index("n")
    expected = rows.select(pl.col("day").rank("ordinal").over("k")).to_series()
    assert computed("ROW_NUMBER() OVER (PARTITION BY k ORDER BY day)", rows).values.to_list() == expected.to_list()


def aggregated(folder, key, texts, frames, memory_bytes=1 << 30, schema=ROWS.schema):
    failed, formulas = [], {text: parsed(text) for text in texts}

    def report(table, failure):
        failed.extend(table.gather(failure.rows).frame(["k", "j"]).rows())

    tables = aggregate(
        key, formulas, map(Table.of, frames), schema, report, spill_folder=folder, memory_bytes=memory_bytes
    )
    result = pl.concat(table.frame() for table in tables)
    assert [result.schema[text] for text in texts] == [aggregate_type(each, key, schema) for each in formulas.values()]
    return result.rows(), failed


def test_an_aggregate_cites_the_row_or_the_key_that_fails(tmp_path):
    texts = ["SUM(i / i)", "SUM(j) / MIN(ABS(i))", "COUNT(*) / SUM(COUNT(*)) OVER ()", "MAX(d) - MIN(d)"]
    rows, failed = aggregated(tmp_path, ["k"], texts, [ROWS.slice(1), ROWS.head(1)])
    assert rows == [("b", 1.0, 2 / 7, 0.25, 0.0), ("a", 1.0, None, 0.75, 7369.0)]
    assert failed == [("a", 3), ("a",)]


def test_an_aggregate_of_no_rows(tmp_path):
    assert aggregated(tmp_path, [], ["COUNT(*)", "SUM(x)"], [])[0] == [(0, None)]
    assert aggregated(tmp_path, ["k"], ["COUNT(*)", "SUM(x)"], [])[0] == []


def test_an_aggregate_is_the_same_in_any_memory_and_any_batches(tmp_path):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"k": rng.integers(0, 6, 30_000), "x": rng.normal(size=30_000) * 10.0 ** rng.integers(9, size=30_000)}
    )
    texts = ["SUM(x)", "STDDEV(x)", "FIRST(x)", "LAST(x)"]
    whole, _ = aggregated(tmp_path, ["k"], texts, [rows], schema=rows.schema)
    assert aggregated(tmp_path, ["k"], texts, rows.iter_slices(7001), 100_000, rows.schema)[0] == whole
    ends = rows.group_by("k", maintain_order=True).agg(first=pl.first("x"), last=pl.last("x"))
    assert [(row[0], *row[3:]) for row in whole] == ends.rows()
    assert not list(tmp_path.iterdir())


def test_an_error_in_an_aggregate_s_input_stays_as_it_is(tmp_path):
    def frames():
        yield ROWS
        raise DataError("b.csv is damaged")

    with pytest.raises(DataError, match=r"^b\.csv is damaged$"):
        aggregated(tmp_path, ["k"], ["COUNT(*)"], frames())


@pytest.mark.parametrize(
    ("text", "words"), [("j + 1", "no aggregate"), ("SUM(i) / j", "many values"), ("SUM(j - AVG(j))", "inside another")]
)
def test_mistakes_in_an_aggregate(text, words):
    with pytest.raises(ConfigError, match=words):
        aggregate_type(parsed(text), ["k"], ROWS.schema)


def test_a_config_without_formulas_does_not_import_duckdb(project):
    operation = "s: {type: append, files: {csv: }, include: {n: 1}, sort: n, checks: {unique: n}}"
    project.set_up({"a.csv": "n\n1\n2\n"}, ["n,n,int,"], operation)
    script = "import sys, processor; processor.run('config.yaml'); sys.exit('duckdb' in sys.modules)"
    source = f"import sys; sys.path.insert(0, {str(REPOSITORY / 'src')!r}); {script}"
    assert subprocess.run([sys.executable, "-c", source], check=False).returncode == 0


@pytest.mark.parametrize(
    ("formula_row", "settings"),
    [
        (",v,float,,a / b", "type: append"),
        ("", "type: append, columns: {v: a / b}"),
        ("", "type: append, columns: {v: [{value: x, when: a / b > 0}]}"),
        ("", "type: append, include: a / b > 0"),
        ("", "type: append, checks: {assert: a / b > 0}"),
        ("", "type: aggregate, values: {v: SUM(a / b)}"),
    ],
)
def test_a_failure_is_a_problem_at_its_line_wherever_the_formula_is(project, formula_row, settings):
    files, var_map = {"a.csv": "a,b\n1,0\n1,2\n3,0\n"}, ["a,a,int,", "b,b,int,", formula_row]
    operation = f"s: {{files: {{csv: }}, {settings}}}"
    project.run(files, var_map, operation, head=",formula").failed(1, "a.csv, line 2", "divides by zero", "NULLIF")
    ran = project.run(files, var_map, operation, head=",formula", extra=UNLIMITED)
    assert (ran.status, ran.problem_lines) == (0, [2, 4])


def test_a_case_does_not_fail_on_rows_that_an_earlier_one_took(project):
    cases = "[{value: none, when: b = 0}, {value: high, when: a / b > 1}, {value: low}]"
    operation = f"s: {{type: append, files: {{csv: }}, columns: {{size: {cases}, loud: UPPER(size)}}}}"
    ran = project.run({"a.csv": "a,b\n1,0\n1,2\n3,1\n"}, ["a,a,int,", "b,b,int,"], operation)
    assert ran.column("loud") == ["NONE", "LOW", "HIGH"]


@pytest.mark.parametrize("condition", ["n = NULL", "n <> NULL", "n NOT IN (1, NULL)"])
def test_a_comparison_with_null_is_a_mistake(project, condition):
    operations = f"all: {{type: append, files: {{csv: }}, include: '{condition}'}}"
    project.run({"a.csv": "n\n2\n"}, ["n,n,int,"], operations).failed(2, "IS NULL")
