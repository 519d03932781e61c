import os
import shutil
import subprocess
import sys

import pytest

from conftest import REPOSITORY, read_csv


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_the_example(project, source):
    def run(*command, **options):
        subprocess.run(list(map(str, command)), check=True, **options)

    copy, target = project.folder / "copy", project.folder / "installed"
    shutil.copytree(REPOSITORY / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "requirements.txt", "README.md"):
        shutil.copy(REPOSITORY / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", copy)
        (package,) = project.folder.glob("*.whl")
    else:
        for arguments in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm copy"):
            run("git", *arguments.split(), cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, package)
    command = shutil.which("processor", path=os.pathsep.join(str(target / name) for name in ("bin", "Scripts")))
    for config in ("cherokee", "jail_rosters"):  # the second needs the packaged code lists
        run(
            command,
            REPOSITORY / f"configs/{config}.yaml",
            "--output",
            "out",
            env=os.environ | {"PYTHONPATH": str(target)},
        )
    assert len(read_csv("out/cherokee.csv")) == 180
