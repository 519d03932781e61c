"""The output, as it is written in the staging folder."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from processor.config.model import Config
from processor.core.parts import Stream
from processor.core.tables import Schema
from processor.outputs.publish import Writers, file_name
from processor.plan.tasks import Task
from processor.record.profiles import OutputProfile


class StagedOutput:
    """It is opened by its first rows, since the data may decide its columns."""

    def __init__(self, config: Config, staging: Path, descriptions: Mapping[str, str]) -> None:
        self._config, self._staging, self._known_descriptions = config, staging, descriptions
        self._writers: Writers | None = None
        self.descriptions: dict[str, str] = {}
        self.profile: OutputProfile
        self.rows = 0

    def open(self, schema: Schema) -> Writers:
        self.descriptions.update({name: text for name, text in self._known_descriptions.items() if name in schema})
        if self._writers is None:
            self.profile = OutputProfile(schema)
            self._writers = Writers(self._config, schema, self.descriptions, self._staging)
        return self._writers

    def write(self, task: Task, stream: Stream) -> None:
        writers = self._writers or self.open(stream.schema)
        for part in stream.parts:
            table = part.table(stream.schema).conformed(stream.schema)
            writers.write(table)
            self.profile.add(table)
            self.rows += table.height

    def close(self) -> None:
        if self._writers:
            self._writers.close()

    def discard(self) -> None:
        for path in (self._staging / file_name(self._config, name) for name in self._config.output.formats):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
