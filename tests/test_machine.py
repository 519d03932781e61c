"""A container's limits, as Linux shows them."""

import os
import subprocess
import sys

import pytest

from conftest import REPOSITORY
from processor.core import machine

GB = 1 << 30


@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/a/b", "a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000", "a/memory.max": GB},
        {"own": "0::/", "cpu.max": "100000 100000", "memory.max": GB},
        {
            "own": "4:cpu,cpuacct:/docker/1\n3:memory:/docker/1",
            "cpu/cpu.cfs_quota_us": 100_000,
            "cpu/cpu.cfs_period_us": 100_000,
            "memory/memory.limit_in_bytes": GB,
        },
    ],
)
def test_cores_and_memory_are_the_containers(project, monkeypatch, files):
    for name, text in files.items():
        project.write(name, f"{text}\n")
    monkeypatch.setattr(machine, "_CONTROL_GROUPS", project.folder)
    monkeypatch.setattr(machine, "_MEMBERSHIP", project.folder / "own")
    assert machine.core_count() == 1 and machine.free_memory() < GB


GROWING_TABLES = """
import resource, time
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
from processor.cli.tuning import tune_process
tune_process()
import polars as pl, psutil
for millions in range(10, 40, 3):
    pl.int_range(millions * 10**6, eager=True)
    time.sleep(0.25)
print(psutil.Process().memory_info().data)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not count reserved memory")
def test_under_a_ulimit_freed_memory_is_given_back_whatever_a_parent_has_set():
    inherited = os.environ | {"_RJEM_MALLOC_CONF": "dirty_decay_ms:500,muzzy_decay_ms:1000", "POLARS_MAX_THREADS": "2"}
    command = [sys.executable, "-c", GROWING_TABLES]
    assert int(subprocess.check_output(command, env=inherited, cwd=REPOSITORY / "src")) < GB
