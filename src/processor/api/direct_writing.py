"""Where the output is the rows of one file, its portions are written as they are read, and need not be held."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from processor.api.execution import Execution
from processor.api.staging import StagedOutput
from processor.core.parts import Part
from processor.core.structs import replace
from processor.core.tables import Table
from processor.mapping.derive import is_unsettled
from processor.operations.steps import has_steps
from processor.plan.tasks import ApplySteps, MakeOutput, ReadFiles, Settle, in_order

_ON_ANY_THREAD = {"csv", "parquet"}  # the formats that one thread may write and another close


def goes_straight_out(execution: Execution) -> bool:
    """A code list may leave work for later in some portions and not in others."""
    config = execution.config
    if len(execution.files) != 1 or has_steps(config.last) or config.country:
        return False
    if any(row.codes for row in config.var_map.rows):
        return False
    works = [type(task.work) for task in in_order(execution.graph.every_task)]
    can_write = _ON_ANY_THREAD.issuperset(config.output.formats) and not config.output.partition_by
    return can_write and works == [ReadFiles, ApplySteps, Settle, MakeOutput]


class DirectWriting:
    """Each portion is written while the next is made."""

    def __init__(self, execution: Execution, output: StagedOutput) -> None:
        self._execution, self._output = execution, output
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def take(self, part: Part) -> Sequence[Part]:
        execution = self._execution
        if is_unsettled(part.schema, execution.plan.var_map, execution.output_columns):  # as all then are
            return execution.store.keep(part)
        self._output.write_ahead(part, self._thread)
        if execution.keeping == "nothing":
            return [replace(part, content=Table((), part.height))]
        return execution.store.keep(part)

    def start_over(self) -> None:
        self._output.start_over()
