"""Hundreds of small files are read in processes, which must change nothing but the time."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import samples
from conftest import COMMAND, UNLIMITED
from processor.plan.graph import SWARM_FILES

MAP = ["n,n,int,", "sex,gender,,,gender", "_file,file,,"]
STATEFUL = """import pandas
seen = []
def counting(path):
    seen.append(path)
    return pandas.DataFrame({"n": [len(seen)], "sex": ["F"]})
"""


def small_files(count=SWARM_FILES):
    files = {f"{n:04}.csv": f"n,sex\n{n},F\n{'x' if n % 100 == 7 else n},Q\n" for n in range(count)}
    return files | {"book.xlsx": samples.xlsx(["n", "sex"], [[1, "M"]])}


def test_processes_give_the_output_and_ledger_of_one_worker(project):
    project.set_up(small_files(), MAP, extra=UNLIMITED, head=",codes")
    results = []
    for workers in (1, 2):
        ran = project.again("--workers", workers, "--no-cache")
        results.append((ran.table, ran.problems, ran.record["ledger"], ran.record["unmapped"]))
    assert results[0] == results[1]
    assert [problem["file"] for problem in ran.problems] == ["0007.csv", "0107.csv", "0207.csv", "0307.csv"]
    project.write("data/0123.csv", "")
    project.again("--workers", 2).failed(1, "0123.csv, line 1: the file is empty")


def test_what_processes_have_read_is_reused_until_a_byte_changes(project):
    project.set_up(small_files(), MAP, extra=UNLIMITED, head=",codes")
    ledger = project.again("--workers", 2).record["ledger"]
    again = project.again("--workers", 2).record
    assert (again["reuse"]["files"], again["ledger"]) == (SWARM_FILES + 1, ledger)
    project.write("data/0300.csv", "n,sex\n301,F\n300,Q\n")
    ran = project.again("--workers", 2)
    assert ran.column("n")[600] == "301" and 0 < ran.record["reuse"]["files"] < SWARM_FILES


def test_a_custom_parser_keeps_its_state(project):
    project.write("parsers/p.py", STATEFUL)
    project.set_up(small_files(), MAP, parser="counting", head=",codes")
    assert max(map(int, project.again("--workers", 2).column("n"))) == SWARM_FILES + 1


@pytest.mark.skipif(sys.platform == "win32", reason="interrupts a process group")
def test_an_interrupt_ends_the_processes_without_a_traceback(project):
    project.set_up(small_files(3000), MAP, extra=UNLIMITED, head=",codes")
    log = project.folder / "out/runs/t/r/run.log"
    command = [*COMMAND, "config.yaml", "r", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        while run.poll() is None and not (log.exists() and "0100.csv" in log.read_text()):
            time.sleep(0.01)
        children = psutil.Process(run.pid).children()
        os.killpg(run.pid, signal.SIGINT)
        said = run.communicate(timeout=60)[1]
    assert (run.returncode, said) == (130, "Interrupted. Earlier outputs are as they were.\n")
    assert len(children) >= 2
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 2)[1])
