"""Time and memory at ten times the rows, and at ten times the files or groups."""

import os
import re
import shutil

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


def measured(workload, scale, given, times=1):
    with scratch() as folder:
        config = make(workload, folder, scale, given.seed)
        if times > 1:
            multiplied(folder, times)
        return side_by_side({"ours": product(config, "--no-cache")}, folder, given.rounds)["ours"]


if __name__ == "__main__":
    given = options(__doc__, WORKLOADS)
    heading("workload", "s", "MB", "10x rows: s", "time", "MB", "10x files: s", "MB", "memory")
    for name in given.cases:
        base, tall, many = (
            measured(name, given.scale * rows, given, files) for rows, files in ((1, 1), (10, 1), (1, 10))
        )
        row(
            name,
            *(base.seconds, round(base.megabytes)),
            *(tall.seconds, f"{tall.seconds / base.seconds:.1f}x", round(tall.megabytes)),
            *(many.seconds, round(many.megabytes), f"{many.megabytes / base.megabytes:.2f}x"),
        )
