"""An ArcGIS layer, or a query of one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import httpx
import msgspec

from processor.core.structs import Struct
from processor.sources.services.pages import Client, Page, PagedTable, flattened, page_size, records_at, stable_order
from processor.sources.web import FetchError

_LAYER = re.compile(r"(.*/(?:Feature|Map)Server/\d+)(?:/query)?/?", re.IGNORECASE)
_NOT_RECORDS = ("returnCountOnly", "returnIdsOnly", "returnExtentOnly")
_SUMMARIES = ("outStatistics", "groupByFieldsForStatistics", "returnDistinctValues")
_QUERY = ("where", "f", "token", "outFields", "orderByFields", "resultOffset", "resultRecordCount")
_SPELLINGS = {name.lower(): name for name in (*_NOT_RECORDS, *_SUMMARIES, *_QUERY)}
_PAGE = 2000
_IDS_AT_ONCE = 200  # they go in the address
_EPOCH = datetime(1970, 1, 1)


def recognises(url: httpx.URL) -> bool:
    return bool(_LAYER.fullmatch(url.path)) and not any(_is_set(_parameters(url), name) for name in _NOT_RECORDS)


def _parameters(url: httpx.URL) -> dict[str, str]:
    """The service's query form sends every parameter, most of them empty."""
    return {_SPELLINGS.get(name.lower(), name): value for name, value in url.params.items() if value}


def _is_set(parameters: dict[str, str], name: str) -> bool:
    return parameters.get(name, "").lower() == "true"


def table(client: Client, keeps_nesting: bool) -> PagedTable:
    url = client.link.url
    given = _parameters(url)
    size = page_size(url.copy_with(params=given), "resultRecordCount", "resultOffset", _PAGE)
    parameters = {"where": "1=1", "outFields": "*"} | given
    parameters["f"] = "geojson" if given.get("f", "").lower() == "geojson" else "json"
    for name in ("resultOffset", "resultRecordCount"):
        parameters.pop(name, None)
    layer_url = url.copy_with(raw_path=re.sub(rb"(?i)(/query)?/?(\?.*)?$", b"", url.raw_path, count=1))
    layer = _Layer(client, layer_url, parameters, keeps_nesting)
    about = layer.description()
    if grouping := _grouping(parameters):  # the service would count the features, not the groups
        return PagedTable(layer.by_offset(about, grouping, size, None), None, ["features"])
    count = layer.query(returnCountOnly="true", f="json", orderByFields="").get("count")
    count = count if isinstance(count, int) else None
    # With a spatial filter, an offset also counts features that the service then leaves out.
    is_by_offset = _can_page(about) and "geometry" not in parameters
    pages = layer.by_offset(about, _id_field(about), size, count) if is_by_offset else layer.by_id(about)
    return PagedTable(pages, count, ["features"])


def _can_page(about: dict[str, Any]) -> bool:
    is_old = bool(re.match(r"9\.|10(\.[012]|$)", msgspec.json.encode(about.get("currentVersion")).decode()))
    return bool((about.get("advancedQueryCapabilities") or {}).get("supportsPagination", not is_old))


def _grouping(parameters: dict[str, str]) -> str | None:
    """What tells the rows of a summary apart."""
    if "outStatistics" in parameters:
        return parameters.get("groupByFieldsForStatistics", "*")
    return parameters["outFields"] if _is_set(parameters, "returnDistinctValues") else None


def _fields_of_type(about: dict[str, Any], kind: str) -> list[str]:
    return [field["name"] for field in about.get("fields") or [] if field.get("type") == kind]


def _id_field(about: dict[str, Any]) -> str:
    names = [about.get("objectIdField"), about.get("objectIdFieldName"), *_fields_of_type(about, "esriFieldTypeOID")]
    return next(filter(None, names), "")


class _Layer(Struct, frozen=True):
    client: Client
    url: httpx.URL
    parameters: dict[str, str]
    keeps_nesting: bool

    def description(self) -> dict[str, Any]:
        """Some gateways pass on queries alone, and a query's reply describes the fields too."""
        token = {name: value for name, value in self.parameters.items() if name == "token"}
        with suppress(FetchError):
            if isinstance(about := self.client.json(self.url.copy_with(params={"f": "json", **token})), dict):
                return about
        return self.query(f="json")

    def query(self, **more: str | int) -> dict[str, Any]:
        parameters = {name: value for name, value in (self.parameters | more).items() if value != ""}
        reply = self.client.json(httpx.URL(f"{self.url}/query", params=parameters))
        if not isinstance(reply, dict):
            raise FetchError("the reply is not that of an ArcGIS layer")
        return reply

    def by_offset(self, about: dict[str, Any], unique: str, size: int, count: int | None) -> Iterator[Page]:
        order = stable_order(self.parameters.get("orderByFields", ""), "" if unique == "*" else unique)
        offset = 0
        while True:
            reply = self.query(orderByFields=order, resultOffset=offset, resultRecordCount=size)
            page = self._page(reply, about)
            yield page
            offset += len(page.records)
            if _has_more(reply) and not page.records:
                raise FetchError("the service says that there are more records, and gives none")
            if not page.records or not _has_more(reply) and offset >= (count or 0):
                return

    def by_id(self, about: dict[str, Any]) -> Iterator[Page]:
        """A layer that cannot page still lists all its ids."""
        ids = sorted(self.query(returnIdsOnly="true", f="json").get("objectIds") or [])
        start, size = 0, _IDS_AT_ONCE
        while batch := ids[start : start + size]:
            page = self._page(self.query(objectIds=",".join(map(str, batch))), about)
            if 0 < len(page.records) < len(batch):  # the server's cap is lower
                size = len(page.records)
            else:
                yield page
                start += len(batch)

    def _page(self, reply: dict[str, Any], about: dict[str, Any]) -> Page:
        features = records_at(reply, ["features"])
        records = [flattened(feature) for feature in features]
        for name in _fields_of_type(reply if "fields" in reply else about, "esriFieldTypeDate"):
            for record in records:
                if isinstance(record.get(name), int):
                    with suppress(OverflowError):  # the number stays, and is a problem in a date column
                        record[name] = (_EPOCH + timedelta(milliseconds=record[name])).isoformat(" ")
        id_field = _id_field(about)
        ids = [record[id_field] for record in records if record.get(id_field) is not None]
        return Page(features if self.keeps_nesting else records, ids=ids)


def _has_more(reply: dict[str, Any]) -> bool:
    """GeoJSON has the flag in either place."""
    return bool(reply.get("exceededTransferLimit") or (reply.get("properties") or {}).get("exceededTransferLimit"))
