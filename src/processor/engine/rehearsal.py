"""A run on no rows: it reads only headers and layouts, writes nothing, and meets the mistakes that a run would."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from processor.config.load import Overrides
from processor.core import problems
from processor.core.errors import ConfigError, DataError, Mistakes, ProcessorError
from processor.core.limits import MB
from processor.core.parts import Store, Stream
from processor.engine.books import Books
from processor.engine.cache import DiskCache
from processor.engine.flow import Flow
from processor.engine.scheduling import open_scheduler
from processor.plan.build import Plan, make_plan
from processor.plan.loading import open_config
from processor.record.causes import causes_of, explained


@dataclass
class Rehearsal:
    plan: Plan
    books: Books
    errors: list[ProcessorError]
    nested: list["Rehearsal"]

    @property
    def messages(self) -> list[str]:
        return list(dict.fromkeys([*(text for own in self.nested for text in own.messages), *map(str, self.errors)]))

    @property
    def status(self) -> int:
        return max([0, *(error.status for error in self.errors), *(own.status for own in self.nested)])


def rehearse(path: str | Path, overrides: Overrides) -> Rehearsal:
    mistakes, books = Mistakes(), Books()
    config = open_config(path, overrides, mistakes)
    unfetched = [own for own in config.sources if config.root and not (config.root / own.into).is_dir()]
    plan = make_plan(config, mistakes, awaits_files=bool(unfetched))
    books.findings.absorb(plan.findings)
    with tempfile.TemporaryDirectory() as scratch, open_scheduler(None, None) as scheduler:
        flow = Flow(
            plan, scheduler, Store(Path(scratch), 1024 * MB), DiskCache(), books, lambda *_: None, head_only=True
        )
        flow.results |= {
            name: Stream(schema or {}, []) for name, schema in plan.schemas.items() if name not in plan.stages
        }
        for name, stage in plan.stages.items():
            try:
                if (
                    mistakes.messages or plan.schemas.get(name) is None
                ):  # its columns are not known; its files can still be tried
                    if name not in books.operations:
                        list(flow.outcomes(stage))
                elif name not in books.operations:
                    flow.results[name] = Stream((stream := flow.result(name)).schema, list(stream.parts))
            except ProcessorError as error:
                books.errors.append(error)
    if mistakes.messages or books.errors:  # the joins were not made, so take it that a merge's files supply each other
        for stage in plan.stages.values():
            supplied = {name for account in books.files for name in account.columns} if stage.awaits_join else set()
            for job in stage.jobs:
                books.supplied[job.number] |= supplied
    books.findings.problems = []  # of the first records, which are the run's to judge
    books.close(plan)
    errors: list[ProcessorError] = [*map(ConfigError, dict.fromkeys(mistakes.messages)), *books.errors]
    if (renamed := problems.gathered(books.findings.problems)).height:
        errors.append(DataError(explained(causes_of(renamed), 50)))
    nested = [rehearse(own.path, Overrides()) for own in plan.nested.values() if own.enabled and not mistakes.messages]
    return Rehearsal(plan, books, errors, nested)
