"""Users' Python functions: custom parsers, and `python:` formulas."""

import ast
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from processor.core.errors import ConfigError, DataError, Where, first_line, shown
from processor.core.structs import Struct

_BUILT_IN = Path(__file__).parent.parent / "parser.py"
_loading = threading.RLock()
_loaded: dict[tuple[Path, bytes], dict[str, Any]] = {}


class Function(Struct, frozen=True):
    name: str
    file: Path

    def load(self) -> Callable[[Any], Any]:
        """Run its file, once for each version of the text, so that an edit shows in a running notebook."""
        source = self.file.read_bytes()
        with _loading:
            if (self.file, source) not in _loaded:
                _loaded[self.file, source] = self._run(source, f"processor_parsers_{len(_loaded)}")
        function: Callable[[Any], Any] = _loaded[self.file, source][self.name]
        return function

    def _run(self, source: bytes, module_name: str) -> dict[str, Any]:
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = str(self.file)
        sys.path.append(str(self.file.parent))  # for its neighbours
        try:
            exec(compile(source, self.file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise ConfigError(f"{self.explain(error)}. Mend that file.") from None
        finally:
            sys.path.remove(str(self.file.parent))
        return vars(module)

    def explain(self, error: BaseException) -> str:
        """The failure, at its line in the user's file."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(self.file)]
        where = Where(shown(self.file), lines[-1] if lines else None)
        return f"{where}: {type(error).__name__}: {first_line(error)}"

    def call(self, argument: object, what: str) -> Any:
        function = self.load()
        try:
            return function(argument)
        except (Exception, SystemExit) as error:
            raise DataError(
                f'{what}: the function "{self.name}" failed.\n{self.explain(error)}. Mend the function or the file.'
            ) from None


class Functions:
    """Finds functions by name, without running the files that hold them."""

    def __init__(self, folder: Path) -> None:
        self._folders = [folder / "parsers", folder.parent / "parsers"]
        self._broken: list[str] = []

    @cached_property
    def by_name(self) -> dict[str, Function]:
        found: dict[str, Function] = {}
        for file in [*(path for folder in self._folders for path in sorted(folder.glob("[!.]*.py"))), _BUILT_IN]:
            try:
                tree = ast.parse(file.read_bytes())
            except (SyntaxError, ValueError, OSError) as error:
                where = Where(shown(file), getattr(error, "lineno", None))
                self._broken.append(f"{where}: this is not valid Python: {first_line(error)}. Mend it.")
                continue
            for node in tree.body:
                if isinstance(node, ast.FunctionDef):
                    found.setdefault(node.name, Function(node.name, file))
        return found

    def find(self, name: str) -> Function | None:
        function = self.by_name.get(name)
        if function is None and self._broken:
            raise ConfigError("\n".join(self._broken))
        return function
