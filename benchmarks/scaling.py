"""Time and memory at ten times the rows, and at ten times the files or groups."""

import os
import re
import shutil
from pathlib import Path

from main_job import WORKLOADS, make
from timing import heading, options, product, row, scratch, side_by_side


def multiplied(folder, times):
    """Links to the same files under further years."""
    years = []
    for copy in range(1, times):
        for path in sorted((folder / "data").glob("*20[12][0-9]*")):
            year = re.search(r"\d{4}", path.name)[0]
            years.append(str(int(year) + 100 * copy))
            target = path.with_name(path.name.replace(year, years[-1]))
            shutil.copytree(path, target, copy_function=os.link) if path.is_dir() else os.link(path, target)
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("groups: [", f"groups: [{', '.join(years)}, "))


def set_cached(folder, is_cached):
    """Left alone, the system may keep the small data in memory and not the large, and the ratio would show that."""
    for path in filter(Path.is_file, (folder / "data").rglob("*")):
        with path.open("rb", buffering=0) as file:
            if not is_cached:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while is_cached and file.read(1 << 20):
                pass


def measured(workload, scale, given, places, times=1):
    with scratch() as folder:
        config = make(workload, folder, scale, given.seed)
        with (folder / "var_map.csv").open("a") as var_map:  # else a run stops for the same file delivered twice
            var_map.write("_file,file,string,all\n")
        if times > 1:
            multiplied(folder, times)
        commands = dict.fromkeys(places, product(config, "--no-cache"))
        return side_by_side(commands, folder, given.rounds, lambda place: set_cached(folder, place == "memory"))


if __name__ == "__main__":
    given = options(__doc__, WORKLOADS)
    places = ["memory", "disk"] if hasattr(os, "posix_fadvise") else ["memory"]
    heading("workload", "files in", "s", "MB", "10x rows: s", "time", "MB", "10x files: s", "MB", "memory")
    for name in given.cases:
        bases, talls = (measured(name, given.scale * rows, given, places) for rows in (1, 10))
        many = measured(name, given.scale, given, ["memory"], 10)["memory"]
        for place in places:
            base, tall = bases[place], talls[place]
            files = many.seconds, round(many.megabytes), f"{many.megabytes / base.megabytes:.2f}x"
            row(
                name,
                place,
                *(base.seconds, round(base.megabytes)),
                *(tall.seconds, f"{tall.seconds / base.seconds:.1f}x", round(tall.megabytes)),
                *(files if place == "memory" else ("", "", "")),
            )
