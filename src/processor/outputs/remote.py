"""An output folder that is an fsspec URL, such as s3://. The run works in a local copy, which is uploaded."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from processor.core.errors import ConfigError, ProcessorError, Where, first_line, hide_credentials


class Remote:
    def __init__(self, url: str, where: Where) -> None:
        import fsspec

        self.url, self._where = hide_credentials(url), where
        with self._explained():
            self._files, self._root = fsspec.core.url_to_fs(url, use_listings_cache=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            raise ConfigError(
                f'{self._where}: {self.url} needs a package that is not installed. For S3, run: pip install ".[s3]"'
            ) from None
        except ProcessorError:
            raise
        except Exception as error:  # each file system has errors of its own
            reason = hide_credentials(first_line(error))
            raise ConfigError(
                f"{self._where}: cannot use {self.url}: {reason}. Check the address and your credentials."
            ) from error

    def download(self, names: Sequence[str], folder: Path) -> None:
        """Those of the files or folders that exist."""
        with self._explained():
            for name in names:
                for path in self._files.find(f"{self._root}/{name}"):
                    (local := folder / path.removeprefix(f"{self._root}/")).parent.mkdir(parents=True, exist_ok=True)
                    self._files.get_file(path, str(local))

    def upload(self, names: Sequence[str], folder: Path, together: bool = False) -> None:
        """`together` sends all the bytes under hidden names first, so that a broken upload replaces nothing."""
        roots = [folder / name for name in names]
        files = [p.relative_to(folder).as_posix() for root in roots for p in [root, *root.rglob("*")] if p.is_file()]
        hidden = f"{self._root}/.staging-{uuid.uuid4().hex}"
        with self._explained():
            try:
                for name in files:
                    self._put(folder / name, f"{hidden if together else self._root}/{name}")
                for name in files if together else ():
                    self._make_parent(f"{self._root}/{name}")
                    self._files.cp_file(f"{hidden}/{name}", f"{self._root}/{name}")
            finally:
                with suppress(Exception):
                    if together:
                        self._files.rm(hidden, recursive=True)
            for name in names if together else ():  # partitions that the table no longer has
                for path in self._files.find(f"{self._root}/{name}"):
                    if path.removeprefix(f"{self._root}/") not in files and path.endswith(".parquet"):
                        self._files.rm_file(path)

    def _put(self, local: Path, path: str) -> None:
        self._make_parent(path)
        self._files.put_file(str(local), path)

    def _make_parent(self, path: str) -> None:
        if "s3" not in self._files.protocol:  # there it would create a mistyped bucket
            self._files.makedirs(path.rsplit("/", 1)[0], exist_ok=True)
