"""A container's limits, as Linux shows them."""

import pytest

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
