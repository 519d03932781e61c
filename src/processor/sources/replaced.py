"""A `url` source is one file. When its address is edited, the earlier download is set aside, not read beside it."""

import os
from pathlib import Path

from processor.config.model import Config
from processor.config.source_settings import Source
from processor.sources.downloads import Download, Ledger, file_hash, folder_of
from processor.sources.links import address_key, with_suffix

FOLDER = ".replaced"


def outdated(config: Config, source: Source, ledger: Ledger) -> list[Download]:
    """What the source got from addresses that the config no longer has."""
    neighbours = [other for other in config.sources if folder_of(config, other) == folder_of(config, source)]
    wanted = {address_key(other.url) for other in neighbours if other.url}
    others = {other.name for other in neighbours} - {source.name}
    has_page = any(other.page for other in neighbours)

    def is_outdated(entry: Download) -> bool:
        if entry.config is None:  # it might be a report that a page no longer lists
            return not has_page
        return entry.config == config.name and entry.kind != "link" and entry.source not in others

    return [entry for entry in ledger.downloads.values() if entry.key not in wanted and is_outdated(entry)]


def set_aside(earlier: list[Download], current: Download, ledger: Ledger, folder: Path) -> list[str]:
    """Gives the names of the files that were moved. `current` gets a name that one of them had kept it from."""
    keys = {entry.key for entry in earlier}
    in_use = {entry.file for entry in ledger.downloads.values() if entry.key not in keys}
    moved = []
    for name in sorted({entry.file for entry in earlier} - in_use):
        if (path := folder / name).exists():
            if (digest := file_hash(path)) == current.sha256:  # as when only a key in the address was renewed
                path.unlink()
            else:
                (folder / FOLDER).mkdir(exist_ok=True)
                os.replace(path, folder / FOLDER / with_suffix(name, digest))
                moved.append(name)
        if current.file == with_suffix(name, current.key):
            os.replace(folder / current.file, path)
            current.file = name
    ledger.save(current, forget=earlier)
    return moved
