"""Keep a run's record: run.log as it goes, and the other files at its end."""

import datetime
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from processor.config.data_types import type_name
from processor.config.formulas import Formula
from processor.config.model import Config
from processor.core import problems
from processor.core.errors import listed, shown
from processor.core.texts import inert_csv
from processor.engine.books import Books
from processor.operations.registry import KINDS
from processor.plan.build import Plan
from processor.plan.jobs import distinct_rows
from processor.record import model as record
from processor.record.causes import causes_of
from processor.record.changes import changes
from processor.record.drift import drift_warnings
from processor.record.profiles import OutputProfile

UNMAPPED = "unmapped_codes.csv"
_MOST_UNMAPPED = 500  # in run.json and the report; the CSV has them all


class Recorder:
    def __init__(self, config: Config, name: str, output: Path) -> None:
        self.config, self.name = config, name
        self.folder = output / "runs" / config.name / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.before = record.last_published(output, config.name)
        self._started, self._clock = datetime.datetime.now().astimezone(), time.perf_counter()
        self._log = (self.folder / "run.log").open("w", encoding="utf-8", errors="backslashreplace", buffering=1)
        self.books = Books(self.log)
        self.log(f"Run {name} of {shown(config.path)}")

    def log(self, line: str) -> None:
        self._log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n")

    def close(self) -> None:
        self._log.close()

    def problems(self) -> pl.DataFrame:
        """In the order of the files and their lines."""
        found = problems.gathered(self.books.findings.problems)
        if len(self.books.findings.problems) > 1 and found.height:
            order = found["file"].cast(pl.Enum(found["file"].drop_nulls().unique(maintain_order=True)))
            found = found.sort(pl.lit(order), "line", maintain_order=True)
        self.books.findings.problems = [found]
        return found

    def describe(
        self, plan: Plan | None, profile: OutputProfile | None, files: list[str], error: str | None
    ) -> record.Record:
        config, books, found = self.config, self.books, self.problems()
        jobs = [job for stage in plan.stages.values() for job in stage.jobs] if plan else []
        inputs = {own.name: own for job in jobs for own in (job.match.file, job.match.layout) if own}
        joins = {name for name, operation in config.operations.items() if KINDS[operation.type].joins}
        unmapped = self._unmapped()
        described: record.Record = {
            "format": record.FORMAT_VERSION,
            "name": config.name,
            "description": config.description,
            "run": self.name,
            "status": "failed" if error else "done",
            "error": error,
            "started": self._started.isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - self._clock, 3),
            "config": {
                "path": shown(config.path),
                "text": config.text,
                "var_map_and_codes": record.fingerprint(config.own_files[1:]),
            },
            "versions": record.versions(),
            "inputs": [
                {"file": own.name, "size": own.size, "modified": _moment(own.modified)} for own in inputs.values()
            ],
            "ledger": {
                "files": [record.file_entry(account) for account in books.files],
                "operations": [asdict(account) for account in books.operations.values()],
            },
            "last_operation": config.last.name,
            "output": self._output(plan, profile, files) if plan and profile and not error else None,
            "problems": {"count": found.height, "allowed": config.max_problems.text, "causes": causes_of(found)},
            "unmapped": {
                "count": unmapped.height,
                "texts": unmapped.head(_MOST_UNMAPPED).drop("value", "source_file", "target").to_dicts(),
            },
            "notes": list(dict.fromkeys(books.findings.notes)),
            "warnings": list(dict.fromkeys(books.findings.warnings)),
            "drift": drift_warnings(books.files, joins),
            "repeats": list(self._repeats()),
        }
        described["previous"] = self.before and {
            "run": self.before["run"],
            "started": self.before["started"],
            "changes": list(changes(self.before, described)),
        }
        return described

    def _output(self, plan: Plan, profile: OutputProfile, files: list[str]) -> dict[str, Any]:
        origins: dict[str, dict[str, None]] = {}
        descriptions: dict[str, str] = {}
        for row in distinct_rows(job.rows for stage in plan.stages.values() for job in stage.jobs):
            for name in row.columns:
                codes = f" (codes: {row.codes})" if row.codes and name == row.new_name else ""
                origins.setdefault(name, {})[(row.origin or "none") + codes] = None
                descriptions[name] = descriptions.get(name) or row.description
        for operation in self.config.operations.values():
            for name, rule in {**operation.settings.get("values", {}), **operation.columns}.items():
                origins[name] = {
                    f"= {rule.text}" if isinstance(rule, Formula) else f"by cases, in {operation.name}": None
                }
        return {
            "files": files,
            "ever_written": sorted({*files, *(self.before["output"]["ever_written"] if self.before else ())}),
            "rows": profile.rows,
            "columns": [
                {
                    "name": name,
                    "type": type_name(dtype),
                    "description": descriptions.get(name, ""),
                    "origin": list(origins.get(name, ())),
                    "filled": profile.filled[name],
                    "plot": profile.plot(name),
                }
                for name, dtype in profile.schema.items()
            ],
        }

    def _repeats(self) -> list[str]:
        """One line for each step of a join that repeats rows, over all its groups."""
        lines = []
        for account in self.books.operations.values():
            steps: dict[int, list[Any]] = {}
            seen: Counter[str | None] = Counter()
            for join in account.joins:
                seen[join.group] += 1
                steps.setdefault(seen[join.group], []).append(join)
            for joins in steps.values():
                if repeating := [
                    join
                    for join in joins
                    if join.repeats is not None and (join.repeats or join.relationship != "many-to-one")
                ]:
                    columns = list(dict.fromkeys(name for join in repeating for name in join.repeats))
                    inflated = f" Sums of {listed(columns, 20)} are inflated." if columns else ""
                    others = " and its like in the other groups" if len(joins) > 1 else ""
                    lines.append(
                        f"{account.name} repeats rows as it joins {repeating[0].right.name}{others} "
                        f"({repeating[0].relationship}): "
                        f"{sum(join.left.rows for join in joins):,} rows before, "
                        f"{sum(join.rows_out for join in joins):,} after.{inflated}"
                    )
        return lines

    def _unmapped(self) -> pl.DataFrame:
        """As rows of a code list. The last two columns are notes."""
        found: dict[tuple[str, str], Counter[str]] = {}
        for (name, text, file), rows in self.books.findings.unmapped.items():
            found.setdefault((name, text), Counter())[file] += rows
        rows_ = [
            (name, text, None, None, None, files.total(), listed(files, 3)) for (name, text), files in found.items()
        ]
        schema = dict.fromkeys(["code_list", "raw", "value", "source_file", "target"], pl.String) | {
            "rows": pl.Int64,
            "seen_in": pl.String,
        }
        return pl.DataFrame(sorted(rows_, key=lambda row: (-row[5], row[:2])), schema, orient="row")

    def tables(self, found: pl.DataFrame) -> dict[str, bytes]:
        files = {"problems.csv": inert_csv(found)}
        if self.books.findings.unmapped:
            files[UNMAPPED] = inert_csv(self._unmapped())
        return files


def _moment(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(max(0, seconds), datetime.UTC).isoformat()
