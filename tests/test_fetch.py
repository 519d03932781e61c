import gzip
import json
import shutil
import socket
import socketserver
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

import samples
from conftest import COMMAND, REPOSITORY
from processor.sources import web

MODIFIED = "Wed, 04 Mar 2020 05:06:07 GMT"
PROXIED = "http://localhost:8000"  # a fixed address, which is reached with the test's server as the proxy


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
        path = self.path.removeprefix(PROXIED)
        answer = self.server.pages.get(path, self.server.pages.get(path.partition("?")[0] + "?*"))
        answer(self) if callable(answer) else self.answer(404 if answer is None else 200, answer or b"")

    do_HEAD = do_GET

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body), "Last_Modified": MODIFIED} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(project, monkeypatch):
    monkeypatch.setattr(web, "ATTEMPTS", 2)
    monkeypatch.setattr(web, "FIRST_WAIT", 0)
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


def test_a_large_report_that_fails_late_adds_no_rows(project, site, monkeypatch):
    monkeypatch.setattr("processor.readers.blocks.BLOCK_BYTES", 600)
    monkeypatch.setattr("processor.readers.blocks.PORTION_ROWS", 70)
    monkeypatch.setattr("processor.readers.delimited.quoting.HEAD_BYTES", 2000)
    text = "Jail,Held\n" + "".join(f"Jail {n},{n % 7}\n" for n in range(900))
    site.add("big.csv", text.encode() + b"Do\xc3\xb1a Ana,1\nOt\xe9ro,2\n")
    set_up(project, f"page: '{site.url}/', follow: 'reports-\\d{{4}}', links: 'big\\.csv'")
    project.write("config.yaml", (project.folder / "config.yaml").read_text() + "max-problems: 1\n")
    ran = project.again()
    assert (ran.rows, "mixes UTF-8" in ran.problems[0]["reason"]) == ([], True)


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


def set_up_urls(project, *urls, into="pdfs", pattern="."):
    sources = "".join(f"\n  s{n}: {{into: {into}, url: '{url}', granularity: g{n}}}" for n, url in enumerate(urls))
    operation = f"stack: {{type: append, files: {{'{pattern}': default}}}}"
    project.set_up({}, ["Held,held,,", "_granularity,g,,"], operation, extra=f"sources:{sources}")


def unchanged_if_asked(body):
    return lambda handler: handler.answer(304) if handler.headers["If-Modified-Since"] else handler.answer(200, body)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("/2020.csv", "/2021.csv", "2021"), ("/a/d.csv", "/b/d.csv", "d"), ("/d.csv?key=1", "/d.csv?key=2", "d")],
)
def test_an_edited_url_replaces_its_download(project, site, old, new, name):
    site.pages |= {old: unchanged_if_asked(b"Held\n1\n"), new: unchanged_if_asked(b"Held\n2\n")}
    set_up_urls(project, site.url + old)
    project.again()
    set_up_urls(project, site.url + new)
    assert project.again().failed(0, ".replaced").column("held") == ["2"]
    assert list(states(project)) == [f"{name}.csv"]
    assert [path.read_text() for path in project.folder.glob("data/pdfs/.replaced/*")] == ["Held\n1\n"]
    set_up_urls(project, site.url + old)
    assert project.again().column("held") == ["1"]


def test_a_renewed_key_leaves_one_file(project, site):
    site.pages["/d.csv?*"] = b"Held\n1\n"
    for key in "ab":
        set_up_urls(project, f"{site.url}/d.csv?token={key}")
        assert (project.again().column("held"), visible(project)) == (["1"], ["d.csv"])


def test_addresses_that_differ_only_in_a_key_are_two(project, site):
    site.pages |= {"/d.csv?key=1": b"Held\n1\n", "/d.csv?key=2": b"Held\n2\n"}
    set_up_urls(project, f"{site.url}/d.csv?key=1", f"{site.url}/d.csv?key=2")
    for _ in range(2):
        assert sorted(project.again().rows) == [["1", "g0"], ["2", "g1"]]


def test_a_report_whose_token_changes_is_read_once(project, site):
    site.pages["/get.csv?*"] = b"Held\n1\n"
    for token in "ab":
        site.pages["/"] = page(f"get.csv?token={token}")
        assert project.again().column("held") == ["1"]


TABLE = b"Held\n" + b"".join(b"%d\n" % n for n in range(2000))
PACKED = gzip.compress(TABLE)


@pytest.mark.parametrize(
    ("name", "body", "headers", "words"),
    [
        ("d.csv", PACKED[:-200], {"Content_Encoding": "gzip"}, "cut short"),
        ("d.csv", PACKED[:-4], {"Content_Encoding": "gzip"}, "cut short"),
        ("d.csv", PACKED[:-8] + b"12345678", {"Content_Encoding": "gzip"}, "damaged"),
        ("d.csv", b"\x1b\x03", {"Content_Encoding": "br"}, "not asked for"),
        ("d.csv.gz", PACKED[:-200], {"Content_Length": None}, "cut short"),
        ("d.xlsx", samples.xlsx(["Held"], [[1]])[:-50], {"Content_Length": None}, "cut short"),
        ("d.json", b'[{"Held": 1}, {"He', {"Content_Length": None}, "cut short"),
        ("d.json", b'{"error": {"code": 499, "message": "Token Required", "details": []}}', {}, "Token Required"),
        ("d.json", b'{"success": false, "help": "x"}', {}, "a message"),
        ("d.json", b'{"errors": [{"title": "Gone"}], "data": []}', {}, "Gone"),
        ("d.json", b'[{"message": [{"id": "120", "key": "Invalid value"}]}]', {}, "Invalid value"),
        ("d.json", b'{"message": "k3y is not a key"}', {}, "hidden is not a key"),
        ("d.csv", b'{"queued": true}', {}, "queued"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_reply_never_replaces_a_good_file(project, site, name, body, headers, words):
    good = {"gz": PACKED, "xlsx": samples.xlsx(["Held"], [[1]]), "json": b'[{"Held": 1}]', "csv": TABLE}
    site.pages[f"/{name}?*"] = good[name.rpartition(".")[2]]
    set_up_urls(project, f"{site.url}/{name}?key=k3y")
    project.command("fetch", "config.yaml").failed(0)
    before = (project.folder / "data/pdfs" / name).read_bytes()
    site.pages[f"/{name}?*"] = lambda handler: handler.answer(200, body, **headers)
    project.again().failed(1, "could not be downloaded", words)
    assert (project.folder / "data/pdfs" / name).read_bytes() == before


@pytest.mark.parametrize(
    "document",
    [[{"Held": 1, "error": "none", "status": "failed"}], {"error": None, "status": "ok", "rows": [{"Held": 1}]}],
)
def test_a_table_may_speak_of_errors(project, site, document):
    site.pages["/d.json"] = json.dumps(document).encode()
    set_up_urls(project, f"{site.url}/d.json")
    assert project.again().column("held") == ["1"]


def test_every_member_of_a_gzip_reply_is_kept(project, site):
    body = gzip.compress(b"Held\n" + b"1\n" * 600_000) + gzip.compress(b"2\n") + b"\0\0"
    site.pages["/d.csv"] = lambda handler: handler.answer(200, body, Content_Encoding="gzip")
    set_up_urls(project, f"{site.url}/d.csv")
    project.command("fetch", "config.yaml").failed(0)
    assert (project.folder / "data/pdfs/d.csv").read_bytes() == gzip.decompress(body)


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("Łódź", "iso-8859-2", "ISO-8859-2"),
        ("東京", "shift_jis", '"Shift_JIS"'),
        ("Łódź", "utf-16-le", "utf-16le"),
        ("Łódź", "utf-8", "windows-1250"),
        ("Café’s", "cp1252", "iso-8859-1"),
        ("Café", "cp1252", "utf-8"),
        ("Café", "utf-8", "zip"),
    ],
)
def test_a_declared_charset_is_used_unless_the_bytes_refute_it(project, site, text, encoding, declared):
    body = f"Held\n{text}\n".encode(encoding)
    site.pages["/d.csv"] = lambda handler: handler.answer(200, body, Content_Type=f"text/csv; charset={declared}")
    set_up_urls(project, f"{site.url}/d.csv")
    assert project.again().column("held") == [text]
    project.write("data/pdfs/d.csv", "Held\nmendé\n")
    assert project.again("--offline").column("held") == ["mendé"]


def test_a_page_is_read_in_its_declared_charset(project, site):
    body = "<a href='getŁ.csv'>x</a>".encode("iso-8859-2")
    site.pages["/"] = lambda handler: handler.answer(200, body, Content_Type="text/html; charset=iso-8859-2")
    site.pages["/get%C5%81.csv"] = b"Held\n1\n"
    assert project.again().column("held") == ["1"]


def test_a_socks_proxy(project, site, monkeypatch):
    class Socks(socketserver.BaseRequestHandler):
        """Whatever address is asked for, the test's own site answers."""

        def handle(self):
            for reply in (b"\5\0", b"\5\0\0\1" + socket.inet_aton("127.0.0.1") + b"\0\0"):
                self.request.recv(300)
                self.request.sendall(reply)
            Handler(self.request, self.client_address, site)

    site.pages["/d.csv"] = b"Held\n1\n"
    set_up_urls(project, f"{PROXIED}/d.csv")
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert project.again().column("held") == ["1"]
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:s3cret@127.0.0.1:{site.server_port}")
    assert "s3cret" not in project.again().failed(2, "ALL_PROXY", "socks5://").text


def test_certificates_that_are_not_there(project, site, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "gone.pem")
    project.again().failed(2, "SSL_CERT_FILE")


@pytest.fixture
def first_ledgers(project, site, monkeypatch):
    """Folders that release 0.2.1 fetched and read. b.csv was dismissed, and `edited` had its url changed."""
    shutil.copytree(REPOSITORY / "tests/stored/downloads-1", project.folder / "data")
    monkeypatch.setenv("HTTP_PROXY", site.url)
    site.pages = {"/": page("a.csv", "b.csv"), "/new/d.csv": unchanged_if_asked(b"Held\n-1\n")}


def test_nothing_in_a_ledger_of_format_1_is_fetched_again(project, site, first_ledgers):
    source = f"sources: {{pdfs: {{page: '{PROXIED}/', links: csv}}}}"
    project.set_up({}, ["Held,held,,"], "stack: {type: append, files: {pdfs/: default}}", extra=source)
    assert project.again("--offline").column("held") == project.again().column("held") == ["1"]
    assert (site.downloads(), states(project)) == ([], {"a.csv": "processed", "b.csv": "dismissed"})


def test_a_ledger_of_format_1_loses_the_download_of_an_edited_url(project, site, first_ledgers):
    set_up_urls(project, f"{PROXIED}/new/d.csv", into="edited", pattern="edited/d.csv")
    assert project.again().failed(0, "0 files downloaded", ".replaced").column("held") == ["4"]


def test_a_first_page_in_a_ledger_of_format_1_is_completed(project, site, first_ledgers):
    def first(handler):
        if handler.headers["If-Modified-Since"]:
            return handler.answer(304)
        handler.answer(200, b'[{"Held": 5}]', Link="<more>; rel=next")

    site.pages |= {"/rows.json": first, "/more": b'[{"Held": 6}]'}
    set_up_urls(project, f"{PROXIED}/rows.json", into="paged", pattern="paged/")
    assert project.again().column("held") == ["5", "6"]
