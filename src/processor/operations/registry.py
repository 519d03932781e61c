"""The types of operation."""

from processor.operations import aggregate, append, pivot, snapshots, unpivot
from processor.operations.merge import tables as merge
from processor.operations.model import OperationType

TYPES: dict[str, OperationType] = {
    "append": append.TYPE,
    "merge": merge.TYPE,
    "join": merge.TYPE,
    "aggregate": aggregate.TYPE,
    "unpivot": unpivot.TYPE,
    "pivot": pivot.TYPE,
    "snapshots": snapshots.TYPE,
}
