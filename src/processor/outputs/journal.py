"""The journal of a publication. While it lies in the output folder, the files there may be of two runs."""

from pathlib import PureWindowsPath

import msgspec

STAGING = ".staging-"
JOURNAL = ".unfinished.json"  # after the table's name, and not hidden, so that it shows beside the table

_ADVICE = (
    "A run was stopped as it published, so this table's files may be of two runs. "
    "Run the config again, or call processor.load: either finishes the work first."
)


class Journal(msgspec.Struct, frozen=True, kw_only=True):
    """All that it takes to finish. Paths are the same below the staging folder and the output folder."""

    advice: str = _ADVICE
    run: str
    staging: str
    files: list[str]  # to put in place, in this order
    obsolete: list[str]  # to remove
    databases: list[str]  # the formats that take their rows in a transaction
    server: str | None  # its database, in words and without a password
    types: dict[str, str]
    description: str
    descriptions: dict[str, str]

    def __post_init__(self) -> None:
        paths = map(PureWindowsPath, [self.staging, *self.files, *self.obsolete])  # these know both separators
        if not self.staging.startswith(STAGING) or any(path.anchor or ".." in path.parts for path in paths):
            raise ValueError("it names a file outside the output folder")

    @classmethod
    def parse(cls, data: bytes) -> "Journal":
        return msgspec.json.decode(data, type=cls)

    def encoded(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self, enc_hook=str))
