"""Whether a run may publish, and why it did not."""

from collections.abc import Sequence

import polars as pl

from processor.config.model import Config
from processor.core.errors import ConfigError, DataError, ProcessorError, counted, first_line
from processor.record.causes import causes_of, explained
from processor.record.facts import Failure, RunFacts

_MOST_ERRORS = 10


class TooManyProblems(DataError):
    """More than max-problems allows."""


def judge(
    config: Config, facts: RunFacts, errors: Sequence[ProcessorError], problems: pl.DataFrame, listed_in: str
) -> None:
    if errors:
        raise together(errors, problems)
    records = sum(file.rows_out + file.reasons.get("set aside as problems", 0) for file in facts.files)
    last_rows = sum(account.rows_in for account in facts.operations if account.name == config.last.name)
    if not config.max_problems.allows(problems.height, records or last_rows):
        raise too_many(config, problems, listed_in)


def too_many(config: Config, problems: pl.DataFrame, listed_in: str) -> TooManyProblems:
    return TooManyProblems(
        f"Stopped by {counted(problems.height, 'problem')}, where max-problems is {config.max_problems.text}. "
        f"All are in {listed_in}\n\n{explained(causes_of(problems))}"
    )


def together(errors: Sequence[ProcessorError], problems: pl.DataFrame) -> ProcessorError:
    messages = list(dict.fromkeys(map(str, errors)))
    lines = messages[:_MOST_ERRORS]
    if len(messages) > _MOST_ERRORS:
        lines.append(f"... and {len(messages) - _MOST_ERRORS:,} more like these.")
    if problems.height:
        lines.append(explained(causes_of(problems), 5))
    return of_same_status(max(errors, key=lambda error: error.status), "\n".join(lines))


def of_same_status(error: ProcessorError, message: str) -> ProcessorError:
    return ConfigError(message) if isinstance(error, ConfigError) else DataError(message)


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, KeyboardInterrupt):
        return Failure("interrupt", "Interrupted.")
    if isinstance(error, ProcessorError):
        return Failure("problems" if isinstance(error, TooManyProblems) else "error", str(error))
    return Failure("error", f"{type(error).__name__}: {first_line(error)}")
