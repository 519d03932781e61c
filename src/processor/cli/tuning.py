"""Settings for a process that is ours alone. They must be made before NumPy and Polars are imported.

Each comment gives the CPU time that the setting saves on two cores.
"""

import ctypes
import gc
import os
import sys

from processor.core.machine import address_limits, core_count

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # A tenth of the Cherokee example: imports make many objects, and next to no garbage.
    gc.set_threshold(200_000, 50, 50)
    # Nothing here uses BLAS, whose threads spin as they start: 16 ms for each further core, which is a twentieth of
    # the Cherokee example from three cores on.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A sixteenth of a large merge: NumPy's huge pages must be cleared whole, and most arrays are soon freed.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    # Arrow's own allocator reserves a gigabyte at once, which counts against a limit set with `ulimit`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _reuse_freed_memory()
    if address_limits():  # Polars' allocator would keep the addresses of all that it frees, and run into them
        _set_polars_allocator("retain:false,dirty_decay_ms:500,narenas:1")


def import_libraries() -> None:
    """Ahead of the stages that need them, which saves a twentieth of a small run.

    Deep in a chain of imports, Python's frames cross the edge of a block of memory thousands of times, and each time
    it asks the system for another.
    """
    for name in ("polars", "numpy"):
        __import__(name)


def _set_polars_allocator(options: str) -> None:
    """The last of an option holds. A parent that has imported Polars, such as a notebook, hands on some of its own."""
    name = "_RJEM_MALLOC_CONF"
    os.environ[name] = ",".join(filter(None, [os.environ.get(name), options]))


def _reuse_freed_memory() -> None:
    """The system is slow to hand out memory, so allocators keep what is freed, in a pool that threads share.

    Polars' allocator and the C library's each save about a twelfth of the exports workload.
    """
    arenas = 1 + core_count() // 4
    _set_polars_allocator(f"dirty_decay_ms:3000,muzzy_decay_ms:0,narenas:{arenas}")
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in ((_MMAP_THRESHOLD, 32 << 20), (_TRIM_THRESHOLD, 128 << 20), (_ARENA_MAX, arenas)):
            set_option(option, value)
