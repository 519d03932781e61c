"""Time whole processes side by side, and print the results as Markdown."""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent


@dataclass
class Measure:
    seconds: float
    megabytes: float


def python(*arguments):
    return [sys.executable, *map(str, arguments)]


def product(config, *options):
    return python(HERE.parent / "src" / "processor", config, "benchmark", *options)


def library(config):
    source = str(HERE.parent / "src")
    return python(
        "-c",
        f"import sys; sys.path[0] = {source!r}; import processor; processor.run({str(config)!r}, "
        "cache=False).to_polars()",
    )


def once(command, folder):
    """Peak memory is the process's resident size, read every 20 ms."""
    if hasattr(os, "sync"):
        os.sync()  # so that one command does not pay for writing out another's files
    peak, start = 0, time.perf_counter()
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    with tempfile.TemporaryFile() as said:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=said, stderr=said)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            for _ in range(10):
                if process.poll() is None:
                    time.sleep(0.002)
        seconds = time.perf_counter() - start
        if process.returncode:
            said.seek(0)
            raise subprocess.CalledProcessError(process.returncode, command, said.read().decode()[-2000:])
    return Measure(seconds, peak / 1e6)


def side_by_side(commands, folder, rounds, prepare=lambda name: None, is_cold=True):
    """The median of `rounds` runs of each, taken in turn, so that the machine's moods fall on all alike.

    A cold run starts with an empty cache, which it fills.
    """
    runs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            if is_cold:
                shutil.rmtree(folder / "cache", ignore_errors=True)
            prepare(name)
            try:
                runs[name].append(once(command, folder))
            except subprocess.CalledProcessError as error:
                raise SystemExit(f"{name} failed:\n{error.output}") from None
    return {
        name: Measure(statistics.median(run.seconds for run in measures), max(run.megabytes for run in measures))
        for name, measures in runs.items()
    }


def options(description, cases):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", help=f"some of: {', '.join(cases)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0)
    given = parser.parse_args()
    if unknown := set(given.cases) - set(cases):
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")
    given.cases = given.cases or list(cases)
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # as pip has done for the peers' libraries
    return given


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        (Path(folder) / "data").mkdir()
        yield Path(folder)


def set_up(folder, var_map, parser="default", operation=None, extra="", formats="csv"):
    header = "old_name,new_name,data_type,source_file,codes"
    (folder / "var_map.csv").write_text("\n".join([header, *var_map, ""]))
    operation = operation or f"{{type: append, files: {{'.': {parser}}}}}"
    start = "name: table\nroot-path: data\nvar-map-path: var_map.csv\n"
    (folder / "config.yaml").write_text(
        f"{start}operations:\n  all: {operation}\noutput: {{path: out, formats: [{formats}]}}\n{extra}"
    )
    return folder / "config.yaml"


def heading(*names):
    print("", row(*names, show=False), "|" + "---|" * len(names), sep="\n", flush=True)


def row(*cells, show=True):
    line = "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"
    return print(line, flush=True) if show else line


def confirm_equal(ours, theirs, name):
    """The same rows, in any order, once the peer's columns have our types."""
    theirs = theirs.select(ours.columns).cast(dict(ours.schema))
    if not ours.hash_rows().sort().equals(theirs.hash_rows().sort()):
        raise SystemExit(f"{name}: the tables differ:\n{ours}\n{theirs}")
