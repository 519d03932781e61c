"""The cores and the memory that this process may use: the machine's, or less in a container or under `ulimit`."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [
        *_limits("", "cpu.max"),
        *map(list.__add__, _limits("cpu", "cpu.cfs_quota_us"), _limits("cpu", "cpu.cfs_period_us")),
    ]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def free_memory() -> int:
    import psutil

    used, available = psutil.Process().memory_info(), psutil.virtual_memory().available
    of_groups = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    free = [available, *(limit - used.rss for (limit,) in of_groups)]
    free += [limit - getattr(used, measure) for measure, limit in address_limits().items()]
    return max(0, int(min(free)))


def address_limits() -> dict[str, int]:
    """Those set with `ulimit`, which count memory that is only reserved. Each is named as psutil names its measure."""
    if sys.platform != "linux":
        return {}
    import resource

    limits = {"vms": resource.getrlimit(resource.RLIMIT_AS)[0], "data": resource.getrlimit(resource.RLIMIT_DATA)[0]}
    return {measure: limit for measure, limit in limits.items() if limit != resource.RLIM_INFINITY}


def _limits(controller: str, name: str) -> Iterator[list[int]]:
    """Those that this process's control group, or one above it, sets. Version 2 has no controller's name."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for folder in (Path(group), *Path(group).parents) if controller in controllers.split(",") else ():
                with suppress(OSError, ValueError):  # "max" is no limit
                    text = (_CONTROL_GROUPS / controller / folder.relative_to("/") / name).read_text()
                    yield [int(number) for number in text.split()]
