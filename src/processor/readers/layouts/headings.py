"""Read a layout's rows under headings such as Field, Start, End and Length."""

import re
from collections.abc import Sequence
from functools import cached_property

from processor.core.structs import Struct
from processor.readers.layouts.model import Entry

_OF = r"(?:(?:field|column|col|data|record|byte|max|maximum|variable|element|item)\.?[ _]?)?"
_AT = r"(?:[ _]?(?:position|pos|column|col|byte|location|loc)\.?)?"
_ROLES = {
    "start": rf"{_OF}(?:start(?:ing)?|begin(?:ning)?|beg|from|first|offset){_AT}",
    "end": rf"{_OF}(?:end(?:ing)?|to|thru|through|last|stop){_AT}",
    "length": rf"{_OF}(?:length|len|lgth|width|size|bytes|chars|characters)(?: ?\((?:bytes|chars)\)| in bytes)?",
    "decimals": r"(?:implied )?(?:decimals?(?: places)?|dec|scale)",
    "type": rf"{_OF}(?:cobol )?(?:type|format|picture|pic|class)",
    "description": (
        rf"{_OF}(?:description|desc|definition|label|contents?|comments?|notes?|remarks)"
        r"(?: of (?:the )?field)?"
    ),
    "number": rf"{_OF}(?:#|no|num|number|nbr|seq|order)",
    "position": rf"{_OF}(?:positions?|pos|location|loc|columns|cols|range)",
    "name": rf"{_OF}(?:name|title)|(?:data )?(?:field|variable|element|item|column)",
}
_HEADING = "(?i)" + "|".join(rf"(?P<{role}>(?:{text})\.?:?(?![^\s|]))" for role, text in _ROLES.items())
_RANGE = r"\d+(?:\s*(?:[-–—:]|to|thru)\s*\d+)?"
_CELLS = {"start": r"\d+", "end": r"\d+", "length": r"\d+(?:[.,]\d+)?", "position": _RANGE, "number": r"\d+[.)]?"}
_CELLS |= {"type": r"(?:PIC )?\S+(?: ?\([\d, ]+\))?", "decimals": r"\d+"}
_PICTURE = re.compile(
    r"(?:PIC(?:TURE)?\s+(?:IS\s+)?)?S?((?:[X9AZ.,+$-](?:\(\d+\))?)*)(?:V((?:9(?:\(\d+\))?)+))?", re.IGNORECASE
)


def sized(text: str) -> tuple[int | None, int]:
    """The length and decimals in a type such as S9(7)V99, char(16), numeric(14,2) or A10."""
    text = text.strip().rstrip(".")
    if (picture := _PICTURE.fullmatch(text)) and (picture[1] or picture[2]) and text.upper() != "A":
        before, after = (
            sum(int(times or 1) for times in re.findall(r".(?:\((\d+)\))?", part or "")) for part in picture.groups()
        )
        return before + after, after
    if size := re.fullmatch(
        r"[A-Za-z][A-Za-z/ ]*\d?\s*\(\s*(\d+)\s*(?:[,.]\s*(\d+)\s*)?\)|[A-Za-z]{1,2}(\d+)(?:\.(\d+))?", text
    ):
        return int(size[1] or size[3]), int(size[2] or size[4] or 0)
    return None, 0


def _roles_in(line: str) -> list[str | None]:
    return [match.lastgroup for match in re.finditer(rf"{_HEADING}|[^\s|]+", line[:400])]


class Headings(Struct, frozen=True, dict=True):
    roles: tuple[str, ...]  # "" for a column that plays no part

    @classmethod
    def find(cls, cells: Sequence[str]) -> "Headings | None":
        texts = [" ".join(cell.split()) for cell in cells]
        if len(texts) == 1 and re.search(r"\d", texts[0]):
            return None
        if len(texts) == 1:
            found = _roles_in(cells[0])
            if "name" not in found:  # "Field Start" may be one heading, or two
                found = _roles_in(cells[0].replace(" ", "  ", 1))
            if found.count(None) * 2 > len(found):
                return None
        else:
            found = [match.lastgroup if (match := re.fullmatch(_HEADING, text)) else None for text in texts]
        roles = [role or "" for role in found]
        if roles.count("name") > 1:  # Field | Name: the first is its number
            roles[roles.index("name")] = "number"
        if "name" not in roles and "description" in roles:
            roles[roles.index("description")] = "name"
        has_size = {"start", "end", "length", "position"} & set(roles) or re.search(r"\bpic", " ".join(texts).lower())
        is_bare = sorted(filter(None, roles)) in (["name", "type"], ["description", "name", "type"])
        return cls(tuple(roles)) if "name" in roles and (has_size or is_bare) else None

    @cached_property
    def _line(self) -> re.Pattern[str]:
        """For a row that is one line of text."""
        roles = [role for index, role in enumerate(self.roles) if (role,) != self.roles[index - 1 : index]]
        last = max(index for index, role in enumerate(roles) if role in _CELLS or role == "name")
        pattern = ""
        for index, role in enumerate(roles[: last + 1]):
            text = r"\S+(?: \S+)*" + ("" if index == last else "?") if role == "name" else _CELLS.get(role, r"\S.*?")
            group = f"(?P<{role}>{text})" if role and role not in roles[:index] else f"(?:{text})"
            optional = role in ("decimals", "description", "")
            pattern += rf"(?:{group}(?:\s+|$)){'?' if optional else ''}"
        return re.compile(rf"\s*{pattern}")

    def entry(self, line: int, cells: Sequence[str]) -> Entry | None:
        if len(cells) > 1:
            given: dict[str, str] = {}
            for role, cell in zip(self.roles, cells, strict=False):
                given[role] = f"{given.get(role, '')} {cell}".strip() if role == "position" else given.get(role) or cell
            # A heading merged over "1 | - | 40" leaves the later cells without one.
            if "position" in self.roles and self.roles.count("position") == 1:
                rest = cells[self.roles.index("position") + 1 :][:2]
                if len(rest) == 2 and rest[0] in ("-", "–") and rest[1].isdigit():
                    given["position"] += f"-{rest[1]}"
            if entry := _entry(line, dict.fromkeys(self.roles, "") | given):
                return entry
        text = "  ".join(filter(None, cells)).replace("|", " ")
        found = self._line.match(text[:400])
        return _entry(line, {role: cell or "" for role, cell in found.groupdict().items()}) if found else None


def _entry(line: int, given: dict[str, str]) -> Entry | None:
    def number(role: str) -> int | None:
        text = given.get(role, "").replace(",", "").removesuffix(".0")
        return int(text) if text.isdecimal() and len(text) < 10 else None

    start, end, length = number("start"), number("end"), number("length")
    place = given.get("position") or (given.get("start", "") if start is None else "")
    if re.fullmatch(rf"{_RANGE}|\d+\s+\d+", place):
        start, *rest = map(int, re.findall(r"\d+", place))
        end = rest[0] if rest else end
    by_type, decimals = sized(given.get("type", ""))
    if size := re.fullmatch(r"(\d+)[.,](\d\d?)", given.get("length", "")):
        length, decimals = int(size[1]), int(size[2])
    elif length is None:
        length, decimals = (by_type, decimals) if by_type and end is None else sized(given.get("length", ""))
        decimals = decimals or sized(given.get("type", ""))[1]
    name = " ".join(given.get("name", "").split())
    if {"start", "position"} & set(given) and start is None or name.isdigit():
        return None
    if length is None and start is None and end is None or not name and not (start and (end or length)):
        return None
    return Entry(
        line=line, name=name or "filler", start=start, end=end, length=length, decimals=number("decimals") or decimals
    )
