import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

import samples
from conftest import COMMAND
from processor.sources import web

MODIFIED = "Wed, 04 Mar 2020 05:06:07 GMT"


def report(number):
    return samples.pdf(["County", "Held"], [["North", number], ["South", number + 1]])


def page(*links):
    return "".join(f"<A class=x HREF='{link}'>report</a><!-- <a href=never.pdf> -->" for link in links).encode()


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its bytes, or to a function that answers for it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []
        self.pages = {
            "/": page("reports-2020/", "about", "mailto:x.pdf", "file:///x.pdf"),
            "/reports-2020/": page("a.pdf", "b.pdf#top", "../"),
        }
        self.pages |= {"/reports-2020/a.pdf": report(10), "/reports-2020/b.pdf": report(20)}

    def add(self, link, answer):
        self.pages["/reports-2020/"] += page(link)
        self.pages[f"/reports-2020/{link}"] = answer

    def downloads(self):
        paths, self.requests = [path for path, _ in self.requests if not path.endswith("/")], []
        return sorted(path.removeprefix("/reports-2020/") for path in paths)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        answer = self.server.pages.get(self.path)
        answer(self) if callable(answer) else self.answer(404 if answer is None else 200, answer or b"")

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body), "Last_Modified": MODIFIED} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(project, monkeypatch):
    monkeypatch.setattr(web, "ATTEMPTS", 2)
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        set_up(
            project, f"page: '{server.url}/', follow: 'reports-\\d{{4}}', links: '\\.pdf$|get', granularity: monthly"
        )
        yield server
        server.shutdown()


def set_up(project, source, var_map=()):
    project.set_up({}, ["Held,held,int,", *var_map], extra=f"sources:\n  state: {{into: pdfs, {source}}}")


def states(project):
    with closing(sqlite3.connect(project.folder / "data/pdfs/.downloads.sqlite")) as ledger:
        assert ledger.execute("PRAGMA user_version").fetchone() == (1,)
        return dict(ledger.execute("SELECT file, state FROM downloads"))


def visible(project):
    return sorted(path.name for path in (project.folder / "data").rglob("[!.]*") if path.is_file())


def test_each_report_is_downloaded_once(project, site):
    project.command("check", "config.yaml").failed(0, "not fetched yet")
    project.command("fetch", "config.yaml").failed(0, "2 files downloaded")
    assert (site.downloads(), set(states(project).values())) == (["a.pdf", "b.pdf"], {"downloaded"})
    assert project.again().column("held") == ["10", "11", "20", "21"]
    assert (site.downloads(), set(states(project).values())) == ([], {"processed"})
    site.add("c.pdf", report(30))
    assert len(project.again("--offline").rows) == 4 and not site.requests
    assert project.again().column("held")[3:] == ["21", "30", "31"]
    assert site.downloads() == ["c.pdf"]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda handler: handler.answer(500), "500"),
        (lambda handler: handler.answer(429, Retry_After=9999), "429"),
        (lambda handler: handler.answer(200, report(1)[:200], Content_Length=5000), "could not be downloaded"),
        (lambda handler: handler.answer(200, Content_Length=1 << 40), "larger than the limit"),
        (lambda handler: handler.answer(302, Location="file:///c.pdf"), "only HTTP and HTTPS"),
        (b"<!DOCTYPE html><html>Not found</html>", "a web page in place of the report"),
    ],
)
def test_a_failed_download_is_a_problem_and_is_tried_again(project, site, answer, words):
    site.add("c.pdf", answer)
    project.again().failed(1, "pdfs/c.pdf", words)
    assert (states(project)["c.pdf"], visible(project)) == ("failed", ["a.pdf", "b.pdf"])
    site.pages["/reports-2020/c.pdf"] = report(30)
    assert len(project.again().rows) == 6


def test_retry_after_is_honoured(project, site):
    asked = []

    def busy_at_first(handler):
        asked.append(time.monotonic())
        handler.answer(200, report(30)) if asked[-1] - asked[0] >= 1 else handler.answer(429, Retry_After=1)

    site.add("c.pdf", busy_at_first)
    assert (len(project.again().rows), len(asked)) == (6, 2)


def test_a_corrupt_report_is_a_problem_until_it_is_dismissed(project, site):
    site.add("c.pdf", report(1)[:300])
    for _ in range(2):
        project.again().failed(1, "pdfs/c.pdf", "could not be read", "processor dismiss")
        assert states(project)["c.pdf"] == "failed"
    project.command("dismiss", "config.yaml", "d.pdf").failed(2, "no fetched reports")
    project.command("dismiss", "config.yaml", "c.pdf").failed(0, "pdfs/c.pdf")
    site.downloads()
    assert (len(project.again().rows), site.downloads(), states(project)["c.pdf"]) == (4, [], "dismissed")


def test_a_run_killed_mid_download_resumes(project, site):
    started, release = threading.Event(), threading.Event()

    def stall(handler):
        handler.answer(200, report(30)[:500], Content_Length=len(report(30)))
        started.set()
        release.wait(30)

    site.add("c.pdf", stall)
    with subprocess.Popen([*COMMAND, "config.yaml"]) as process:
        assert started.wait(30)
        process.kill()
    release.set()
    assert "c.pdf" not in visible(project)
    site.pages["/reports-2020/c.pdf"] = report(30)
    assert project.again().column("held") == ["10", "11", "20", "21", "30", "31"]
    assert visible(project) == ["a.pdf", "b.pdf", "c.pdf"] and not list(project.folder.rglob(".partial*"))


def test_names_stay_inside_the_folder_and_apart(project, site):
    site.add("old/A.pdf", report(30))
    site.add("..%2F..%2Fup.pdf", report(40))
    site.add(
        "get?id=1",
        lambda handler: handler.answer(200, report(50), Content_Disposition='attachment; filename="..\\\\../.a.pdf"'),
    )
    assert sorted(project.again().column("held"))[::2] == ["10", "20", "30", "40", "50"]
    assert {path.parent for path in project.folder.rglob("*.pdf")} == {project.folder / "data/pdfs"}


def test_a_url_is_asked_for_conditionally_and_credentials_stay_out(project, site):
    body = [b"Held\n1\n"]

    def conditional(handler):
        tag = f'"{len(body)}"'
        handler.answer(304) if handler.headers["If-None-Match"] == tag else handler.answer(200, body[-1], ETag=tag)

    site.pages["/d.csv?api_key=k3y"] = conditional
    url = site.url.replace("//", "//me:s3cret@") + "/d.csv?api_key=k3y"
    set_up(project, f"url: '{url}', granularity: daily", ["_url,url,,", "_published,at,datetime,", "_granularity,g,,"])
    assert project.again().rows == [["1", f"{site.url}/d.csv?api_key=hidden", "2020-03-04 05:06:07", "daily"]]
    assert site.requests[0][1]["Authorization"].startswith("Basic ")
    assert "0 files downloaded" in project.again().text
    body.append(b"Held\n2\n")
    assert project.again().column("held") == ["2"]
    site.pages.clear()
    said = project.again().failed(1, "404").text + project.command("check", "config.yaml").text
    written = b"".join(
        path.read_bytes() for path in project.folder.rglob("*") if path.is_file() and path.name != "config.yaml"
    )
    assert not [secret for secret in ("s3cret", "k3y") if secret in said or secret.encode() in written]


def test_a_silent_server_times_out(project, site):
    site.pages["/slow.csv"] = lambda handler: time.sleep(1)
    set_up(project, f"url: '{site.url}/slow.csv', timeout: 0.1")
    project.again().failed(1, "Timeout")


@pytest.mark.parametrize(
    ("source", "target", "allowed"),
    [
        ("93.184.216.34", "93.184.216.35", True),
        ("93.184.216.34", "127.0.0.1", False),
        ("93.184.216.34", "10.1.2.3", False),
        ("93.184.216.34", "::ffff:192.168.0.1", False),
        ("10.1.2.3", "10.1.2.4", True),
        ("10.1.2.3", "169.254.1.1", False),
    ],
)
def test_where_a_page_may_lead(source, target, allowed):
    assert web.may_lead([ip_address(source)], [ip_address(target)]) == allowed


@pytest.mark.parametrize("by_redirect", [False, True])
def test_a_public_page_cannot_lead_to_a_private_address(project, site, monkeypatch, by_redirect):
    """Both names are the test's own server. Only `localhost` is passed off as public."""
    real = web._addresses
    monkeypatch.setattr(
        web, "_addresses", lambda host: [ip_address("93.184.216.34")] if host == "localhost" else real(host)
    )
    private = f"{site.url}/reports-2020/a.pdf"
    site.pages["/public"] = (lambda handler: handler.answer(302, Location=private)) if by_redirect else page(private)
    set_up(project, f"page: 'http://localhost:{site.server_port}/public', links: pdf")
    project.again().failed(1, "may not lead to the private address")
    assert site.downloads() == ["/public"]


def test_a_ledger_from_a_later_release_is_left_alone(project, site):
    project.again()
    with closing(sqlite3.connect(project.folder / "data/pdfs/.downloads.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 2")
    project.again().failed(2, "a later release")
