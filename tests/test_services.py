"""Paged services, against a server that behaves as their documentation says."""

import csv
import io
import json
import random
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from test_fetch import site, visible  # noqa: F401

CAP = 7  # lower than any page that is asked for
LAYER = "/arcgis/rest/services/Parcels/FeatureServer/0"
RESOURCE = "/resource/ab12-cd34"
DATASTORE = "/api/3/action/datastore_search"


class Service:
    """Rows come in a new order each time, unless the request orders them by a unique column."""

    def __init__(self, server):
        self.rows = [{"id": n, "pin": f"{n:04}", "zone": "AB"[n % 2], "note": 'é,\n"x"'} for n in range(1, 24)]
        self.chance, self.pages_sent, self.can_page, self.surplus = random.Random(0), 0, True, 0
        self.before_page = lambda handler: False  # true if it has answered
        routes = {LAYER: self.layer, f"{LAYER}/query": self.query, DATASTORE: self.datastore, "/items": self.items}
        routes |= {RESOURCE + suffix: self.resource for suffix in ("", ".json", ".csv", ".geojson")}
        routes["/resource/parcels.json"] = self.resource
        for path, answer in routes.items():
            server.pages[f"{path}?*"] = lambda handler, answer=answer: answer(
                handler, dict(parse_qsl(urlsplit(handler.path).query))
            )

    def matching(self, condition):
        return [row for row in self.rows if "zone" not in condition or row["zone"] == "A"]

    def page(self, rows, order, offset, limit):
        rows = self.chance.sample(rows, len(rows))
        for term in reversed([term.split() for term in order.split(",") if term]):
            rows.sort(key=lambda row: row[term[0].strip(":_`")], reverse=term[-1].lower() == "desc")  # noqa: B023
        return rows[int(offset) :][: min(int(limit), CAP)]

    def send(self, handler, body, **headers):
        self.pages_sent += 1
        if not self.before_page(handler):
            handler.answer(200, body if isinstance(body, bytes) else json.dumps(body).encode(), **headers)

    def layer(self, handler, asked):
        fields = [{"name": "id", "type": "esriFieldTypeOID"}, {"name": "sold", "type": "esriFieldTypeDate"}]
        about = {"currentVersion": 10.9, "fields": fields, "maxRecordCount": CAP}
        about["advancedQueryCapabilities"] = {"supportsPagination": self.can_page}
        handler.answer(200, json.dumps(about).encode() if asked.get("f") == "json" else b"<html>")

    def query(self, handler, asked):
        rows = self.matching(asked["where"])
        if asked.get("returnCountOnly") == "true":
            return handler.answer(200, json.dumps({"count": len(rows) + self.surplus}).encode())
        if asked.get("returnIdsOnly") == "true":
            return self.send(handler, {"objectIds": [row["id"] for row in reversed(rows)]})
        if "resultOffset" in asked and not self.can_page:
            return self.send(handler, {"error": {"code": 400, "message": "Pagination is not supported."}})
        if "objectIds" in asked:
            rows = [row for row in rows if str(row["id"]) in asked["objectIds"].split(",")]
        offset = int(asked.get("resultOffset", 0))
        page = self.page(rows, asked.get("orderByFields", ""), offset, asked.get("resultRecordCount", CAP))
        more = {"exceededTransferLimit": True} if offset + len(page) < len(rows) else {}
        key = "properties" if asked["f"] == "geojson" else "attributes"
        features = [{key: row | {"sold": -86_400_000}, "geometry": {"x": 1.5}} for row in page]
        self.send(handler, {"features": features, **({key: more} if key == "properties" else more)})

    def resource(self, handler, asked):
        if "$query" in asked and len(asked) > 1:
            return handler.answer(400)
        rows = self.matching(asked.get("$where", "") + " ".join(asked))
        if asked.get("$select") == "count(*)":
            return handler.answer(200, json.dumps([{"count": str(len(rows) + self.surplus)}]).encode())
        if "$group" in asked:
            if ":id" in asked.get("$order", ""):
                return handler.answer(400)
            rows = [{"pin": row["pin"]} for row in rows]
        page = self.page(rows, asked.get("$order", ""), asked.get("$offset", 0), asked.get("$limit", 1000))
        if ".csv" in handler.path:
            csv.writer(text := io.StringIO(), lineterminator="\n").writerows([self.rows[0], *map(dict.values, page)])
            return self.send(handler, text.getvalue().encode())
        body = {"features": [{"properties": row} for row in page]} if ".geojson" in handler.path else page
        self.send(handler, body, X_SODA2_Fields='["pin"]')

    def datastore(self, handler, asked):
        rows = [row | {"_id": row["id"]} for row in self.matching(asked.get("filters", ""))]
        page = self.page(rows, asked.get("sort", ""), asked.get("offset", 0), asked.get("limit", 100))
        result = {"records": page, "total": len(rows) + self.surplus, "_links": {"next": f"{DATASTORE}?offset=100"}}
        self.send(handler, {"success": True, "result": result | {"fields": [{"id": "pin", "type": "text"}]}})

    def items(self, handler, asked):
        offset, shape = int(asked.get("from", 0)), asked.get("as")
        page, count = self.page(self.rows, "id", offset, CAP), len(self.rows) + self.surplus
        following = f"/items?as={shape}&x=a;b,c&from={offset + CAP}" if offset + CAP < len(self.rows) else None
        if shape == "body":
            return self.send(handler, {"count": count, "next": following, "results": page})
        body = {
            "wrapped": {"data": {"rows": page}},
            "lines": "".join(json.dumps(row) + "\n" for row in page).encode(),
            "csv": "\r\n".join(["pin,zone", *(f"{row['pin']},{row['zone']}" for row in page)]).encode(),
        }.get(shape, page)
        link = '</items>; title="a, next"; rel="first"' + (f', <{following}>; REL="next last"' if following else "")
        self.send(handler, body, Link=link, X_Total_Count=count)


@pytest.fixture
def service(site):  # noqa: F811
    service = Service(site)
    service.url = site.url
    return service


def run(project, service, path, var_map=("pin,pin,,",), more=""):
    return project.run({}, var_map, extra=f'sources: {{parcels: {{url: "{service.url}{path}"{more}}}}}')


EVERY_SERVICE = [LAYER, f"{RESOURCE}.json", f"{DATASTORE}?resource_id=r", "/items"]
PINS = [f"{n:04}" for n in range(1, 24)]


@pytest.mark.parametrize(
    "path",
    [
        *EVERY_SERVICE,
        f"{LAYER}/query?where=1%3D1&outFields=*&f=geojson",
        f"{LAYER}/query?where=&resultOffset=&resultRecordCount=5&returnCountOnly=false&f=html",
        RESOURCE,
        "/resource/parcels.json",
        f"{RESOURCE}.csv?$limit=5",
        f"{RESOURCE}.geojson",
        f"{RESOURCE}.json?$select=pin&$group=pin",
        f"{DATASTORE}?resource_id=r&limit=5",
        *(f"/items?as={shape}" for shape in ("wrapped", "lines", "csv", "body")),
    ],
)
def test_a_table_is_fetched_to_its_end(project, service, path):
    assert run(project, service, path).column("pin") == PINS
    assert "0 files downloaded" in project.again().text
    service.rows.append(service.rows[0] | {"id": 24, "pin": "0024"})
    assert (project.again().column("pin"), len(visible(project))) == ([*PINS, "0024"], 1)


@pytest.mark.parametrize(
    "path",
    [
        f"{LAYER}/query?where=zone='A'&orderByFields=zone DESC",
        f"{RESOURCE}.json?zone=A&$order=zone",
        f"{RESOURCE}.json?$query=" + quote("SELECT * WHERE `zone` != 'order by x' ORDER BY `zone` DESC LIMIT 100"),
        f"{DATASTORE}?resource_id=r&sort=zone desc&filters=" + quote('{"zone": "A"}'),
    ],
)
def test_a_filter_is_kept_and_ties_in_an_order_are_broken(project, service, path):
    assert run(project, service, path).column("pin") == PINS[1::2]


@pytest.mark.parametrize("can_page", [True, False])
def test_a_layer_has_its_dates_text_and_geometry(project, service, can_page):
    service.can_page = can_page
    ran = run(project, service, LAYER, ["pin,pin,,", "sold,sold,date,", "note,note,,", "geometry.x,x,float,"])
    assert sorted(ran.rows) == [[pin, "1969-12-31", 'é,\n"x"', "1.5"] for pin in PINS]


def test_a_spatial_filter_is_fetched_by_ids(project, service, site):  # noqa: F811
    assert sorted(run(project, service, f"{LAYER}/query?geometry=0,0,1,1").column("pin")) == PINS
    assert not [path for path, _ in site.requests if "resultOffset" in path]


@pytest.mark.parametrize("path", EVERY_SERVICE)
def test_an_empty_table_is_a_whole_download(project, service, path):
    service.rows = []
    run(project, service, path)
    project.command("fetch", "config.yaml").failed(0, "1 up to date")


def test_a_var_map_may_name_the_attributes(project, service):
    assert run(project, service, LAYER, ["attributes.pin,pin,,"]).column("pin") == PINS


def test_a_short_address_may_lead_to_a_service(project, service, site):  # noqa: F811
    site.pages["/parcels"] = lambda handler: handler.answer(302, Location=f"{RESOURCE}.json")
    assert run(project, service, "/parcels").column("pin") == PINS


def test_numbers_keep_their_digits(project, service, site):  # noqa: F811
    site.pages["/a"] = lambda handler: handler.answer(200, b'[{"pin": 123456789012345678.90}]', Link="<b>; rel=next")
    site.pages["/b"] = b'[{"pin": 123456789012345678901234567890}]'
    assert run(project, service, "/a").column("pin") == ["123456789012345678.90", "123456789012345678901234567890"]


FAILURES = {
    "busy": lambda handler: handler.answer(503),
    "cut": lambda handler: handler.answer(200, b'[{"pin": "0', Content_Length=None),
    "message": lambda handler: handler.answer(200, b'{"error": {"code": 500, "message": "Timed out"}}'),
}


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("path", EVERY_SERVICE)
def test_a_failure_in_mid_fetch(project, service, path, failure):
    service.before_page = lambda handler: service.pages_sent == 3 and not FAILURES[failure](handler)
    assert run(project, service, path).column("pin") == PINS
    service.pages_sent = 0
    service.before_page = lambda handler: service.pages_sent >= 3 and not FAILURES[failure](handler)
    project.again().failed(1, "could not be downloaded")
    assert project.again("--offline").column("pin") == PINS


@pytest.mark.parametrize("surplus", [1, -1])
@pytest.mark.parametrize("path", EVERY_SERVICE)
def test_pages_must_add_up_to_the_stated_count(project, service, path, surplus):
    service.surplus = surplus
    run(project, service, path).failed(1, f"states {23 + surplus} records")
    assert visible(project) == []


@pytest.mark.parametrize("path", EVERY_SERVICE)
def test_a_table_that_changes_on_the_way_is_fetched_again(project, service, path):
    service.before_page = lambda handler: service.pages_sent == 2 and not service.rows.pop(0)
    assert run(project, service, path).column("pin") == PINS[1:]


@pytest.mark.parametrize("path", [*EVERY_SERVICE, f"{RESOURCE}.json?$group=pin"])
def test_a_server_that_ignores_the_offset_is_refused(project, service, path):
    service.page = lambda rows, order, offset, limit: rows[:CAP]
    run(project, service, path).failed(1, "could not be downloaded")


@pytest.mark.parametrize(
    ("path", "more", "words"),
    [
        (f"{RESOURCE}.json?$offset=1000", "", "Take $offset out"),
        (f"{RESOURCE}.json", ", max-size-mb: 0.001", "max-size-mb"),
        ("/loop", "", "never end"),
        ("/feed", "", "only JSON and CSV"),
    ],
)
def test_what_cannot_be_fetched_whole_is_refused(project, service, site, path, more, words):  # noqa: F811
    site.pages["/loop"] = lambda handler: handler.answer(200, b'[{"pin": 1}]', Link="</loop>; rel=next")
    site.pages["/feed"] = lambda handler: handler.answer(200, b"<feed/>", Link="</feed?2>; rel=next")
    run(project, service, path, more=more).failed(1, words)
