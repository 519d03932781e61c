"""A Socrata resource, as JSON, GeoJSON or CSV. It never says that there is more."""

import re
from pathlib import PurePosixPath

import httpx

from processor.core.structs import replace
from processor.sources.services.pages import (
    Client,
    Page,
    PagedTable,
    by_offset,
    flattened,
    page_size,
    parse_csv,
    records_at,
    stable_order,
)
from processor.sources.web import FetchError, Reply

_RESOURCE = re.compile(r".*/(resource|api/id)/[a-z0-9]{4}-[a-z0-9]{4}(\.(json|geojson|csv|tsv))?")
_PAGE = 50_000  # the most that every version allows
_QUOTED = r"'[^']*'|\"[^\"]*\"|`[^`]*`"
_CLAUSE = re.compile(
    rf"{_QUOTED}|\|>|(?<![\w:])(select|where|group\s+by|having|order\s+by|limit|offset|search|union|join)\b",
    re.IGNORECASE,
)
_AGGREGATE = re.compile(r"\b(count|sum|avg|min|max|median|stddev_\w+)\s*\(", re.IGNORECASE)


def recognises(url: httpx.URL) -> bool:
    return bool(_RESOURCE.fullmatch(url.path))


def sent(reply: Reply) -> bool:
    """A resource may also go by a name."""
    return "x-soda2-fields" in reply.headers and "/resource/" in reply.url.path


def table(client: Client, keeps_nesting: bool) -> PagedTable:
    url = _with_clauses(client.link.url)
    size = page_size(url, "$limit", "$offset", _PAGE)
    path = PurePosixPath(url.path)
    resource, kind = str(path.with_suffix("")), path.suffix
    grouping = _grouping(url.params)
    count = _count(client, url.copy_with(path=f"{resource}.json")) if grouping is None else None
    if order := stable_order(url.params.get("$order", ""), ":id" if grouping is None else grouping):
        url = url.copy_set_param("$order", order)
    keys = ["features"] if kind == ".geojson" else []

    def page_at(offset: int) -> Page:
        page_url = url.copy_merge_params({"$limit": size, "$offset": offset})
        if kind in (".csv", ".tsv"):
            page: Page = client.get(replace(client.link, url=page_url), parse_csv)[0]
            return page
        records = records_at(client.json(page_url), keys)
        return Page([flattened(feature) for feature in records] if keys and not keeps_nesting else records)

    return PagedTable(by_offset(page_at), count, keys)


def _with_clauses(url: httpx.URL) -> httpx.URL:
    """A whole `$query` allows no paging parameters beside it, so each of its clauses becomes a parameter."""
    query = url.params.get("$query", "")
    marks = [mark for mark in _CLAUSE.finditer(query) if mark[1] or mark[0] == "|>"]
    clauses: dict[str, str] = {}
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(query)], strict=False):
        word, text = mark[0].split()[0].lower(), query[mark.end() : end].strip()
        if word in ("|>", "union", "join") or f"${word}" in clauses:
            raise FetchError("a `$query` of several parts cannot be fetched by pages. Use one SELECT")
        clauses |= {"$q": text[1:-1].replace("''", "'")} if word == "search" else {f"${word}": text}
    return url.copy_remove_param("$query").copy_merge_params(clauses) if clauses else url


def _grouping(parameters: httpx.QueryParams) -> str | None:
    """What tells the rows of a summary apart, since they have no :id. None if it is no summary."""
    select = str(parameters.get("$select", ""))
    if "$group" in parameters:
        return parameters["$group"]
    if distinct := re.match(r"\s*distinct\b(.*)", select, re.IGNORECASE | re.DOTALL):
        return re.sub(r"(?i)\s+as\s+[\w`]+", "", distinct[1]).strip()
    return "" if _AGGREGATE.search(select) else None


def _count(client: Client, url: httpx.URL) -> int | None:
    for name in ("$order", "$limit", "$offset"):
        url = url.copy_remove_param(name)
    try:
        rows = client.json(url.copy_set_param("$select", "count(*)"))
    except FetchError as error:
        if error.status in (400, 404):  # as when the filter uses a name that the user's own $select gives
            return None
        raise
    match rows:
        case [dict(row)] if len(row) == 1 and (count := str(*row.values())).isdecimal():
            return int(count)
    return None
