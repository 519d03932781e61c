"""Settings for a process that is ours alone. They must be made before NumPy and Polars are imported."""

import ctypes
import gc
import os
import sys

from processor.core.machine import core_count

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would spin on the cores
    # The system takes longer to hand out memory than a run takes to fill it. So Polars' allocator and the C
    # library's keep what is freed for a while, in a pool that several threads share.
    arenas = 1 + core_count() // 4
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"dirty_decay_ms:3000,muzzy_decay_ms:0,narenas:{arenas}")
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in ((_MMAP_THRESHOLD, 32 << 20), (_TRIM_THRESHOLD, 128 << 20), (_ARENA_MAX, arenas)):
            set_option(option, value)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # instead of a third pool
    gc.set_threshold(200_000, 50, 50)  # imports make many objects, and next to no garbage
