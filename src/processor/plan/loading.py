"""Load a config with everything that the registries offer."""

from pathlib import Path

from processor.config.definition import Vocabulary
from processor.config.load import Overrides, load_config
from processor.config.model import Config
from processor.core.errors import Mistakes
from processor.operations.registry import TYPES
from processor.outputs import registry as outputs
from processor.readers import registry as readers

VOCABULARY = Vocabulary(
    formats={name: kind.settings for name, kind in readers.FORMATS.items()},
    operations={name: kind.settings for name, kind in TYPES.items()},
    outputs=tuple(outputs.FORMATS),
)


def open_config(path: str | Path, overrides: Overrides | None = None, mistakes: Mistakes | None = None) -> Config:
    """With `mistakes`, those that do not prevent planning are left there instead of raised."""
    found = Mistakes()
    config = load_config(Path(path), VOCABULARY, overrides or Overrides(), found)
    if mistakes is None:
        found.raise_any()
    else:
        mistakes.messages += found.messages
    return config
