"""Do one task, wherever it has been sent."""

from collections.abc import Iterable, Sequence
from typing import assert_never

from processor.core.errors import ProcessorError
from processor.core.structs import replace
from processor.engine.handing_on import make_output, split_by_group, take_config
from processor.engine.model import Delivery, TaskReport, TaskResult, Tools
from processor.engine.operating import combine_group, finish, settle_result
from processor.engine.reading import read_files
from processor.plan import tasks


def perform(
    work: tasks.TaskWork, deliveries: Sequence[Delivery], tools: Tools, coming: Iterable[Delivery] = ()
) -> TaskResult:
    """`coming` are the inputs of an operation that streams, which it takes as they are read."""
    try:
        return _result(work, deliveries, tools, coming)
    except ProcessorError as error:
        return TaskResult(parts=None, report=TaskReport(error=error.plain()))


def perform_on_cluster(work: tasks.TaskWork, deliveries: Sequence[Delivery], tools: Tools) -> TaskResult:
    """Its rows go to the shared disk, and only their paths come back."""
    result = perform(work, deliveries, tools)
    return result if result.parts is None else replace(result, parts=tools.store.keep_all(result.parts))


def _result(
    work: tasks.TaskWork, deliveries: Sequence[Delivery], tools: Tools, coming: Iterable[Delivery]
) -> TaskResult:
    match work:
        case tasks.ReadFiles():
            return read_files(work, tools)
        case tasks.CombineGroup():
            return combine_group(work, deliveries, coming, tools)
        case tasks.ApplySteps():
            return finish(work, deliveries, tools)
        case tasks.Settle():
            return settle_result(work, deliveries[0], tools)
        case tasks.SplitByGroup():
            return split_by_group(work, deliveries[0], tools)
        case tasks.MakeOutput():
            return make_output(work, deliveries[0], tools)
        case tasks.TakeConfig():
            return take_config(work, deliveries[0], tools)
        case _:
            assert_never(work)
