"""A CKAN datastore's `datastore_search`."""

import re

import httpx

from processor.sources.services.pages import Client, Page, PagedTable, by_offset, page_size, records_at, stable_order

_PAGE = 10_000
_KEYS = ("result", "records")


def recognises(url: httpx.URL) -> bool:
    return bool(re.search(r"/action/datastore_search/?$", url.path))


def table(client: Client, keeps_nesting: bool) -> PagedTable:
    url = client.link.url
    size = page_size(url, "limit", "offset", _PAGE)
    is_distinct = url.params.get("distinct", "").lower() == "true" and "fields" in url.params
    unique = ",".join(url.params.get_list("fields")) if is_distinct else "_id"
    order = stable_order(",".join(url.params.get_list("sort")), unique)
    for name in ("include_total", "total_estimation_threshold", "records_format"):  # their defaults are needed
        url = url.copy_remove_param(name)
    url = url.copy_merge_params({"sort": order, "limit": size})
    first = client.json(url.copy_set_param("offset", 0))

    def page_at(offset: int) -> Page:
        records = records_at(client.json(url.copy_set_param("offset", offset)) if offset else first, _KEYS)
        return Page(records, ids=[record["_id"] for record in records if "_id" in record])

    records_at(first, _KEYS)
    total = None if first["result"].get("total_was_estimated") else first["result"].get("total")
    return PagedTable(by_offset(page_at), total if isinstance(total, int) else None, _KEYS)
