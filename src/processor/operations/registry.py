"""The types of operation."""

from processor.operations import aggregate, append, merge, pivot, snapshots, unpivot
from processor.operations.model import Kind

KINDS: dict[str, Kind] = {
    "append": append.KIND,
    "merge": merge.KIND,
    "join": merge.KIND,
    "aggregate": aggregate.KIND,
    "unpivot": unpivot.KIND,
    "pivot": pivot.KIND,
    "snapshots": snapshots.KIND,
}
