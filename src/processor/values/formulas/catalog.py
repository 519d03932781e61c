"""The functions of one row that a formula may call.

They are listed, so that none can reach a setting, the clock or chance, whatever a later DuckDB adds.
"""

from processor.config.formulas import names

CHANGING = {"now", "today", "random", "uuid", "current_date", "current_time", "current_timestamp", "localtime"}
CHANGING |= {"localtimestamp"}

NEVER_FAIL = names("""
    lower lcase ucase length len char_length character_length strlen bit_length reverse replace translate contains
    starts_with ends_with prefix suffix strpos instr position ascii unicode strip_accents nfc_normalize md5 sha1
    sha256 string_split str_split string_to_array split levenshtein damerau_levenshtein jaro_similarity
    jaro_winkler_similarity regexp_escape url_encode year quarter month week weekofyear day dayofmonth dayofweek
    weekday dayofyear isodow isoyear yearweek decade century millennium hour minute second dayname monthname
    last_day days_in_month epoch pi cbrt atan atan2 radians bit_count isfinite isinf isnan list_value typeof
""")
MAY_FAIL = names("""
    abs sqrt exp pow power ln log10 log2 sin cos tan cot asin acos sinh cosh tanh asinh acosh atanh degrees gamma
    lgamma factorial gcd lcm round_even even xor left right repeat overlay chr printf format hex to_base url_decode
    hamming jaccard like_escape ilike_escape not_like_escape not_ilike_escape make_date make_time make_timestamp
    date_diff datediff date_sub datesub date_add time_bucket epoch_ms epoch_us millisecond microsecond julian
    to_microseconds to_milliseconds to_seconds to_minutes to_hours to_days to_weeks to_months to_quarters to_years
    to_decades to_centuries to_millennia to_timestamp timezone range generate_series parse_filename
    json_extract_string json_array_length json_valid array_length array_contains array_reverse array_to_string
    array_position array_slice array_sort array_extract list_contains list_extract list_position list_reverse
    list_slice list_sort list_concat list_min list_max list_sum list_avg list_median list_count list_first list_last
    list_has_any list_has_all
""")
PATTERNS = [f"regexp_{job}" for job in ("matches", "full_match", "replace", "extract", "extract_all", "split_to_array")]
OPERATORS = {"~~", "!~~", "~~*", "!~~*", "~~~", "^@", "&", "|", "<<", ">>"}
SPELLINGS = {
    "^": "pow",
    "**": "pow",
    "mod": "%",
    "div": "//",
    "ceiling": "ceil",
    "truncate": "trunc",
    "substring": "substr",
    "datepart": "date_part",
    "datetrunc": "date_trunc",
    "datetime": "as_timestamp",
    "regexp_like": "regexp_matches",
    "string_split_regex": "regexp_split_to_array",
    "iif": "if",
    "ifnull": "coalesce",
    "bitand": "&",
    "bit_and": "&",
    "bitor": "|",
    "bit_or": "|",
    "bitxor": "xor",
    "bit_xor": "xor",
    "bitnot": "~",
    "bit_not": "~",
    "bitcount": "bit_count",
    "normalize": "nfc_normalize",
    "octet_length": "strlen",
    "cardinality": "array_length",
    "array_get": "list_extract",
    "array_lower": "list_min",
    "array_upper": "list_max",
    "array_sum": "list_sum",
    "array_mean": "list_avg",
}
_TRIMS = ("trim", "ltrim", "rtrim")
_HAS_PLAIN_ENDS = "ascii({0}) BETWEEN 33 AND 126 AND ascii({0}[-1]) BETWEEN 33 AND 126"  # far quicker than trimming
_WORDS = r"string_split(regexp_replace(lower({0}), '\PL+', '\0' || chr(31), 'g'), chr(31))"
_BLANKS = "' ' || chr(9) || chr(10) || chr(11) || chr(12) || chr(13) || chr(160)"
# By name and number of arguments: what DuckDB lacks, or does otherwise.
TEMPLATES = {
    ("~", 1): "~ {0}",
    ("log", 1): "log10({0})",
    ("log", 2): "log({1}, {0})",
    ("log1p", 1): "ln(1e0 + {0})",
    **{(f"{name}d", 1): f"{name}(radians({{0}}))" for name in ("sin", "cos", "tan", "cot")},
    **{(f"{name}d", 1): f"degrees({name}({{0}}))" for name in ("asin", "acos", "atan")},
    ("atan2d", 2): "degrees(atan2({0}, {1}))",
    ("age", 2): "age({0}, {1})",  # with one argument, it reads the clock
    **{(name, 2): f"{name}({{0}}, {{1}}, ' ')" for name in ("lpad", "rpad")},
    **{(name, 3): f"{name}({{0}}, {{1}}, {{2}})" for name in ("lpad", "rpad")},
    **{(name, 1): f"CASE WHEN {_HAS_PLAIN_ENDS} THEN {{0}} ELSE {name}({{0}}, {_BLANKS}) END" for name in _TRIMS},
    **{(name, 2): f"{name}({{0}}, {{1}})" for name in _TRIMS},
    ("upper", 1): "upper(CASE WHEN contains({0}, 'ß') THEN replace({0}, 'ß', 'SS') ELSE {0} END)",
    ("initcap", 1): f"array_to_string(list_transform({_WORDS}, lambda word: upper(word[1]) || word[2:]), '')",
    ("split_part", 3): "split_part({0}, {1}, {2})",
    ("array_unique", 1): "list_filter({0}, lambda item, place: list_position({0}, item) = place)",
    ("array_dot_product", 2): "list_dot_product({0}, {1})",
    ("array_inner_product", 2): "list_dot_product({0}, {1})",
}
