"""A web service's reply may say that it holds only some of the records."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from processor.core.errors import DataError
from processor.readers.json import loose
from processor.readers.json.documents import Document, RecordList
from processor.readers.model import Request

# Keys are compared in lower case, without punctuation.
_SAYS_MORE = re.compile(r"exceededtransferlimit|has(more\w*|next(page)?)|incompleteresults|(is|records)?truncated")
_LEADS_ON = re.compile(r"(odata)?next(link|url|uri|page|pageurl|pagetoken|token|cursor|recordsurl|offset)?")
_COUNTS_RECORDS = re.compile(
    r"total(features|records?|results?|rows|items|elements|entries|hits|size|recordcount)"
    r"|numbermatched|numfound|nhits|odatacount|recordsfiltered"
)
_MAY_COUNT_RECORDS = re.compile(r"total|totalcount|count")  # an invoice has a total too
_COUNTS_PAGES = re.compile(r"pages|(total|num|nb)pages|pagecount|lastpage")
_OF_PAGING = re.compile(r"offset|limit|skip|start(at|index)?|perpage|page(size|number)?|currentpage|next|previous")
USUAL_LISTS = ("records", "features", "results", "items", "data", "value", "docs", "hits", "rows")

Envelope = Mapping[tuple[str, ...], Any]


def refuse_partial_reply(document: Document, request: Request) -> None:
    if not document.lists or request.parser.format_settings.get("partial"):
        return
    records = max(document.lists, key=lambda found: (found.key in USUAL_LISTS, len(found.texts)))
    envelope, held = _envelope(document, records)
    for keys in _signs_of_more(envelope, held):
        raise DataError(
            f"{request.file.name}: this reply was cut short: it holds {held:,} records, and says "
            f"`{'.'.join(keys)}: {loose.as_json(envelope[keys])[:80]}`. Give its address as a `url` under `sources`, "
            "which fetches every page. If the other pages are files beside it, give the parser `partial: true`."
        )


def _envelope(document: Document, records: RecordList) -> tuple[Envelope, int]:
    """What the reply says of itself, and how many records it holds."""
    envelope = {keys: loose.decoded(text) for keys, text in document.envelope.items() if keys}
    if not records.name and len(records.texts) == 2:  # the World Bank's form: [{"pages": 3, ...}, [...]]
        about, listed = map(loose.decoded, records.texts)
        if type(about) is loose.Members and type(listed) is list:
            return {(key,): value for key, value in about}, len(listed)
    for links in (found for found in document.lists if found.name == "links"):  # OGC's and STAC's form
        for link in map(loose.decoded, links.texts):
            if type(link) is loose.Members and ("rel", "next") in link:
                envelope["links", "next"] = dict(link).get("href")
    return envelope, len(records.texts) + len(records.bad)


def _signs_of_more(envelope: Envelope, held: int) -> Iterator[tuple[str, ...]]:
    words = {keys: _word(keys) for keys in envelope}
    numbers = {keys: int(loose.as_cell(value)) for keys, value in envelope.items() if loose.as_cell(value).isdecimal()}
    # CKAN answers under "result", and Elasticsearch under "hits".
    is_paged = any(
        _OF_PAGING.fullmatch(word) or keys[:-1][:1] in [("result",), ("hits",)] for keys, word in words.items()
    )
    totals = {
        keys: number
        for keys, number in numbers.items()
        if _COUNTS_RECORDS.fullmatch(words[keys]) or is_paged and _MAY_COUNT_RECORDS.fullmatch(words[keys])
    }
    yield from (keys for keys, word in words.items() if _SAYS_MORE.fullmatch(word) and envelope[keys] is True)
    yield from (keys for keys, total in totals.items() if total > held)
    # Some services link on from their last page too. A bare `count` may be that of the page.
    if not held or any(words[keys] != "count" or keys[0] == "result" for keys in totals):
        return
    yield from (keys for keys, word in words.items() if _LEADS_ON.fullmatch(word) and _leads_on(word, envelope[keys]))
    yield from (
        keys for keys, pages in numbers.items() if is_paged and _COUNTS_PAGES.fullmatch(words[keys]) and pages > 1
    )


def _word(keys: tuple[str, ...]) -> str:
    """`total.value` is a total, and `next.href` a next."""
    key = keys[-2] if len(keys) > 1 and keys[-1] in ("value", "href") else keys[-1]
    return re.sub(r"[^a-z]", "", key.lower())


def _leads_on(word: str, value: Any) -> bool:
    if type(value) not in (str, bytes) or value in ("", b"0", b"-1"):
        return False
    return word != "next" or type(value) is str and value.startswith(("http", "/", "?"))
