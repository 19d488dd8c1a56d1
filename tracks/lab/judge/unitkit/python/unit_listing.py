"""Lists the instructor's tests. With no reference solution, stand-ins take the place of the students' modules."""
from __future__ import annotations

import ast
import inspect
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, NoReturn

from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks
from unit_folder import Folder, files_under, is_installed, module_of


def read(name: str) -> bytes:
    with open(name, "rb") as file:
        return file.read()


def wanted_modules(folder: Folder, reference: str, programs: list[str]) -> list[str]:
    """Names what the instructor's files import, and only a student can supply."""
    sources = [name for name in folder.given if name.endswith(".py")]
    imported: set[str] = set()
    for node in (node for name in sources for node in ast.walk(ast.parse(read(name), name))):
        if isinstance(node, ast.Import):
            imported.update(module_of(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            imported.add(module_of(node.module))
    given = {part for name in sources for part in name[:-3].split("/")}
    named = {module_of(name) for name in files_under(reference) + programs if name.endswith(".py")}
    return sorted(name for name in imported - given if name in named or not is_installed(name))


class StandIn:
    """Anything of a student's. It can be named, called and derived from, but has no items to make tests of."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> StandIn:
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return StandIn(name)

    def __call__(self, *args: object, **kwargs: object) -> StandIn:
        return StandIn(self.__name__)

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{self.__name__} is the student's, and must not decide which tests there are")


class StandIns:
    """Imports the students' modules as empty ones that have every name."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        frame = sys._getframe(1)
        while frame.f_back and ("importlib" in frame.f_code.co_filename or frame.f_code.co_name == "importorskip"):
            frame = frame.f_back
        asked_by_tests = frame.f_code.co_filename.startswith(self.folder.root + "/") and not is_installed(module_of(name))
        is_given = any(module_of(name) in os.path.splitext(file)[0].split("/") for file in self.folder.given if file.endswith(".py"))
        if module_of(name) in self.folder.modules or asked_by_tests and not is_given:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def anything(name: str) -> StandIn:
            if name.startswith("__"):
                raise AttributeError(name)
            return StandIn(name)
        vars(module)["__getattr__"] = anything


class Listing:
    """A pytest plugin that tells of each test, and runs none."""

    def __init__(self, folder: Folder, named: list[str], say: Callable[..., None]) -> None:
        self.folder, self.named, self.say = folder, named, say
        self.spans: dict[tuple[str, int], tuple[int, int]] = {}
        for name in (name for name in folder.given if name.endswith(".py")):
            source, starts = read(name), [0]
            for line in source.splitlines(keepends=True):
                starts.append(starts[-1] + len(line))
            for node in ast.walk(ast.parse(source, name)):
                if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                    first = min([node.lineno] + [decorator.lineno for decorator in node.decorator_list])
                    self.spans[name, first] = (starts[first - 1] + node.col_offset, starts[node.end_lineno or first])

    def pytest_configure(self, config: Any) -> None:
        for name in self.named:
            if name.endswith(".py") and os.path.basename(name) not in ("conftest.py", "__init__.py"):
                config.addinivalue_line("python_files", os.path.join(self.folder.root, name))

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            code = getattr(inspect.unwrap(getattr(item, "function", print)), "__code__", None)
            home = os.path.relpath(code.co_filename, self.folder.root) if code else ""
            file = item.nodeid.partition("::")[0]
            if file not in self.folder.given or home in self.folder.own:
                continue
            skipped = any(getattr(owner, "__unittest_skip__", False) or getattr(owner, "__unittest_expecting_failure__", False)
                          for owner in (getattr(item, "cls", None), getattr(item, "function", None)))
            if skipped or evaluate_skip_marks(item) or evaluate_xfail_marks(item):
                self.say("omit", item.nodeid)
            else:
                start, end = self.spans.get((home, code.co_firstlineno if code else 0), (0, 0))
                self.say("found", item.nodeid, file, home if end else "", str(start), str(end))
