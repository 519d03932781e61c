"""Whether two parts of a report bear the same title."""

import re

from processor.core.texts import loose

_CONTINUED = re.compile(r"\(?\b(?:continued|cont'?d|cont\.|concluded)\)?|\bpage \d+(?: of \d+)?", re.IGNORECASE)


def is_same_title(first: str, later: str) -> bool:
    """The later one may leave lines out, or say that it is continued."""

    def parts(title: str) -> set[str]:
        return {loose(text) for line in title.split("\n") if (text := _CONTINUED.sub("", line).strip(" -–—,:."))}

    whole = "".join(loose(line) for line in first.split("\n"))
    return parts(later) <= parts(first) or bool(_CONTINUED.search(later)) and all(p in whole for p in parts(later))
