import re
import shlex
import shutil

from conftest import REPOSITORY

BLOCK = re.compile(r"(?:^`([\w.]+)`\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def test_each_step_of_the_tutorial_does_what_it_shows(project):
    shutil.copytree(REPOSITORY / "sample_data/clinics", "sample_data/clinics")
    statuses, notebook = [], {}
    for name, kind, text in BLOCK.findall((REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")):
        if kind == "sh":
            ran = project.command(*shlex.split(text)[1:])
            statuses.append(ran.status)
        elif kind == "text":
            ran.failed(ran.status, *map(str.strip, text.splitlines()))
        elif kind == "diff":
            old, new = (line[1:] for line in text.splitlines())
            content = (project.folder / name).read_text(encoding="utf-8")
            assert content.count(old) == 1
            project.write(name, content.replace(old, new))
        else:
            exec(text, notebook)
    assert statuses == [0, 0, 1, 0, 0, 0]
    assert notebook["visits"].xs(2021, level="file_year").sum() == 6784
    assert (project.folder / "output/runs/clinics/first/report.html").exists()
