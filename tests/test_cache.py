import os
import stat
import sys
import zipfile

import pytest

import samples
from processor.engine import cache
from processor.readers.excel import xlsx

MAP = ["a,a,string,all"]


@pytest.fixture
def reads(monkeypatch):
    """The workbooks that are really opened."""
    opened, real = [], xlsx.read
    monkeypatch.setattr(xlsx, "read", lambda request, *rest: opened.append(request.file.name) or real(request, *rest))
    return opened


def test_renaming_and_retyping_read_nothing_again(project, reads):
    assert project.run({"a.xlsx": samples.xlsx(["a", "b"], [["01", 2]])}, MAP).rows == [["01"]]
    assert (project.run({}, ["a,z,int,all"]).table, len(reads)) == ([["z"], ["1"]], 1)
    assert (project.again("--no-cache").status, len(reads)) == (0, 2)


@pytest.mark.parametrize("rows", [1, 40_000])
def test_a_column_that_was_not_mapped_before_is_read(project, rows):
    project.run({"a.xlsx": samples.xlsx(["a", "b"], [["x", n] for n in range(rows)])}, MAP)
    assert project.run({}, [*MAP, "b,b,int,all"]).column("b") == [str(n) for n in range(rows)]


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    def write(number):
        with (
            zipfile.ZipFile(project.write("book.zip", samples.xlsx(["a"], [[number]]))) as packed,
            zipfile.ZipFile(path, "w") as stored,
        ):
            for name in packed.namelist():
                stored.writestr(name, packed.read(name))
        os.utime(path, (1e9, 1e9))
        return path.stat().st_size

    path = project.write("data/a.xlsx", b"")
    size = write(1)
    assert project.run({}, MAP).rows == [["1"]]
    assert (write(2), project.again().rows) == (size, [["2"]])


def test_changed_settings_and_layouts_are_seen(project):
    for width in (1, 2):
        files = {"d.txt": "123\n", "l.xlsx": samples.xlsx(["Field", "Width"], [["a", width], ["b", 3 - width]])}
        assert project.run(files, MAP, parser="{layout: l.xlsx}").rows == [["123"[:width]]]
    files = {"r.pdf": samples.pdf(["a", "n"], [["x", 1], ["y", 2]], rows_a_page=1)}
    for page, value in ((1, "x"), (2, "y")):
        assert project.run(files, MAP, f"s: {{type: append, files: {{pdf: {{pages: {page}}}}}}}").rows == [[value]]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"first", b"wrong"), lambda data: b""]
)
def test_a_damaged_entry_is_not_used(project, private_cache, damage):
    rows = [["first"], *([f"row {n}" * 9] for n in range(2000))]
    project.run({"a.xlsx": samples.xlsx(["a"], rows)}, MAP)
    entry = max(private_cache.rglob("*.val"), key=lambda path: path.stat().st_size)
    assert damage(entry.read_bytes()) != entry.read_bytes()
    entry.write_bytes(damage(entry.read_bytes()))
    assert project.run({}, ["a,renamed,,"]).rows == rows


def test_a_damaged_index_is_made_anew(project, private_cache):
    project.set_up({"a.xlsx": samples.xlsx(["a"], [[1]])}, MAP)
    private_cache.mkdir(mode=0o700)
    project.write(private_cache / "entries/cache.db", "no database" * 100)
    assert project.again().rows == project.again().rows == [["1"]]
    project.command("cache").failed(0, "Entries: 2")


def test_a_new_release_of_a_library_reads_again(project, reads, monkeypatch):
    project.run({"a.xlsx": samples.xlsx(["a"], [[1]])}, MAP)
    monkeypatch.syspath_prepend(project.write("site/fastexcel-99.dist-info/METADATA", "").parent.parent)
    cache.code_version.cache_clear()
    project.write("map.csv", "old_name,new_name,data_type\na,b,int\n")
    assert (project.again().rows, len(reads)) == ([["1"]], 2)
    cache.code_version.cache_clear()


def test_the_entries_of_earlier_releases_are_removed(project, private_cache):
    private_cache.mkdir(mode=0o700)
    old = project.write(private_cache / "0123.entry", "old")
    project.run({"a.xlsx": samples.xlsx(["a"], [[1]])}, MAP)
    assert not old.exists()


def test_it_is_private_and_bounded_and_can_be_cleared(project, private_cache, monkeypatch):
    monkeypatch.setenv("PROCESSOR_CACHE_MB", "1")
    project.run({f"{n}.xlsx": samples.xlsx(["a"], [[f"{n} {row}" * 20] for row in range(3000)]) for n in range(4)}, MAP)
    assert 0 < sum(entry.stat().st_size for entry in private_cache.rglob("*.val")) <= 1 << 20
    if sys.platform != "win32":
        assert stat.S_IMODE(private_cache.stat().st_mode) == 0o700
    project.command("cache", "clear").failed(0, "Entries: 0")


def test_a_cache_that_cannot_be_made_is_no_error(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.write("file", "")))
    assert project.run({"a.xlsx": samples.xlsx(["a"], [[1]])}, MAP).rows == [["1"]]


def test_custom_parsers_are_not_cached(project):
    for value in "12":
        project.write("parsers/p.py", f"import pandas\ndef p(path):\n    return pandas.DataFrame({{'a': [{value}]}})")
        assert project.run({"a.xlsx": samples.xlsx(["a"], [])}, MAP, parser="p").rows == [[value]]
