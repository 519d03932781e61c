"""The output folder, here or at a URL."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from processor.config.model import Config
from processor.core.errors import shown
from processor.outputs.publish import file_names, publish
from processor.outputs.registry import FORMATS
from processor.outputs.remote import Remote


class Destination(NamedTuple):
    config: Config
    folder: Path  # for a URL, a local stand-in
    remote: Remote | None = None

    def shown(self, path: Path) -> str:
        return f"{self.remote.url}/{path.relative_to(self.folder).as_posix()}" if self.remote else shown(path)

    def bring(self, names: Sequence[str]) -> None:
        if self.remote:
            self.remote.download(names, self.folder)

    def publish(self, staging: Path) -> None:
        names = file_names(self.config)
        self.bring([name for kind, name in zip(self.config.output.formats, names, strict=True) if FORMATS[kind].update])
        publish(self.config, staging, self.folder)
        if self.remote:
            self.remote.upload(names, self.folder, together=True)

    def keep_record(self, paths: Sequence[Path]) -> None:
        if self.remote:
            self.remote.upload([path.relative_to(self.folder).as_posix() for path in paths], self.folder)


@contextmanager
def open_destination(config: Config) -> Iterator[Destination]:
    if isinstance(config.output.path, Path):
        yield Destination(config, config.output.path)
        return
    with tempfile.TemporaryDirectory(prefix="processor-", ignore_cleanup_errors=True) as folder:
        destination = Destination(config, Path(folder), Remote(config.output.path, config.output.where))
        destination.bring([f"runs/{config.name}/published.json"])
        yield destination
