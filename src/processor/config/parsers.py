"""From a parser's name or settings to a Parser."""

from collections.abc import Mapping
from pathlib import Path

from processor.config.definition import Vocabulary
from processor.config.document import Section, Text
from processor.config.functions import Functions
from processor.config.line_steps import pipeline, read_pipeline
from processor.config.parser_settings import Parser, Totals
from processor.config.rules import names_of
from processor.core.errors import ConfigError, did_you_mean, listed
from processor.core.regexes import Regex

_DEFAULT = ("", "default", "null", "~")
_OTHER_NAMES = {
    "cherokee": "fixed-width",
    "xlsx": "excel",
    "xls": "excel",
    "tsv": "csv",
    "jsonl": "json",
    "dta": "stata",
    "sav": "spss",
    "xpt": "sas",
    "sas7bdat": "sas",
}


def _checked_unpivot(keys: Mapping[Text, Regex]) -> Mapping[Text, Regex]:
    """Several keys line up on their captures, so all must have the same."""
    first = next(iter(keys), None)
    for key, regex in keys.items():
        if any(key in other.groupindex for other in keys.values()):
            raise ConfigError(f'{key.where}: "{key}" is both a key of `unpivot` and a capture. Rename one of them.')
        if first and regex.groupindex.keys() != keys[first].groupindex.keys():
            raise ConfigError(
                f'{key.where}: in `unpivot`, "{key}" captures {listed(regex.groupindex)}, but "{first}" captures '
                f"{listed(keys[first].groupindex)}. Give them the same captures, so that their values line up."
            )
    return dict(keys)


class Parsers:
    def __init__(self, config: Section, folder: Path, vocabulary: Vocabulary, functions: Functions) -> None:
        self._config, self._folder, self._formats, self._functions = config, folder, vocabulary.formats, functions
        self._named = config.get("parsers", {})

    def resolve(self, given: Text | Section) -> Parser:
        settings = self._settings(given, ())
        of_formats = {name for declared in self._formats.values() for name in names_of(declared)}
        header = settings.get("header", [0] if settings.get("columns") else None)
        totals, lines = settings.get("totals"), settings.get("lines")
        if isinstance(totals, Section):
            totals = Totals(totals["row"], tuple(totals.get("columns", ())), totals.get("tolerance", 0))
        elif totals:
            totals = Totals(totals)
        if lines is not None:
            lines = read_pipeline(self._folder / lines) if isinstance(lines, Text) else pipeline(lines)
        inherited = {**self._config, **settings}
        plain = ("optional", "encoding", "skip", "keep", "until", "table", "function", "format")
        return Parser(
            given.where,
            self._folder,
            decimal=str(settings["decimal"]) if "decimal" in settings else None,
            date_formats=tuple(inherited.get("date-format", ())),
            two_digit_years_from=inherited.get("two-digit-years-from"),
            missing=tuple(text.strip() for text in (*self._config.get("missing", ()), *settings.get("missing", ()))),
            replace={
                column: {raw.strip(): text.strip() for raw, text in typos.items()}
                for column, typos in settings.get("replace", {}).items()
            },
            header=tuple(sorted(row for row in header if row)) if header else None,
            columns=tuple(str(name) for name in settings.get("columns", ())),
            totals=totals,
            unpivot=_checked_unpivot(settings.get("unpivot", {})),
            fill_down=tuple(settings.get("fill-down", ())),
            capture=tuple(settings.get("capture", ())),
            lines=lines,
            format_settings={str(name): value for name, value in settings.items() if name in of_formats},
            **{name: settings[name] for name in plain if name in settings},
        )

    def _settings(self, given: Text | Section, seen: tuple[str, ...]) -> Section:
        """Follow names until only settings are left."""
        if isinstance(given, Section):
            base = self._settings(given["format"], seen) if "format" in given else Section(given.where)
            base.update({name: value for name, value in given.items() if name != "format"})
            return base
        if given in self._named and given not in seen:
            return self._settings(self._named[given], (*seen, given))
        if given.lower() in _DEFAULT:
            return Section(given.where)
        built_in = _OTHER_NAMES.get(given.lower(), given.lower())
        if built_in in self._formats:
            return Section(given.where, [("format", built_in)])
        if function := self._functions.find(given):
            return Section(given.where, [("function", function)])
        names = ["default", "cherokee", "config", *self._named, *self._formats, *self._functions.by_name]
        raise ConfigError(f'{given.where}: there is no parser or format "{given}". {did_you_mean(given, names)}')
