"""Makes a stage's working folder, and decides where its imports come from."""
from __future__ import annotations

import ast
import os
import shutil
import sys
import tempfile
from base64 import b64decode
from importlib.machinery import BuiltinImporter, ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any, Callable, Sequence

from _pytest.assertion.rewrite import rewrite_asserts

# The student's files go here if they would stand among the instructor's, or in the place of an installed module.
ASIDE = ".student"
# The first entry is the folder of these files.
SYSTEM_PATH = sys.path[1:]


def is_installed(name: str) -> bool:
    spec = BuiltinImporter.find_spec(name) or PathFinder.find_spec(name, SYSTEM_PATH)
    return spec is not None and spec.origin is not None


def module_of(path: str) -> str:
    return path.split("/")[0].split(".")[0]


def files_under(folder: str) -> list[str]:
    """Lists the shallowest first."""
    found = [os.path.relpath(os.path.join(parent, name), folder) for parent, _, names in os.walk(folder) for name in names]
    return sorted(found, key=lambda name: (name.count("/"), name))


def lifted(names: list[str], modules: Sequence[str]) -> dict[str, str]:
    """Maps paths to files. Those beside the student's code are at the top too, where it had them when it was written."""
    sources = [name[:-3].split("/") for name in names if name.endswith(".py")]
    homes = [parts[:at] for parts in sources for at, part in enumerate(parts) if part in modules] or [parts[:-1] for parts in sources]
    home = "".join(part + "/" for part in min(homes, key=len, default=[]))
    tops = {name.split("/")[0] for name in names}
    inner = {name[len(home):]: name for name in names if name.startswith(home) and name[len(home):].split("/")[0] not in tops}
    return {**inner, **{name: name for name in names}}


def make_room(path: str) -> str:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return path


class Folder:
    """The student's files with the instructor's over them, as the current folder. It is also an import hook."""

    def __init__(self, files: list[dict[str, Any]], on_failure: Callable[[str, BaseException], None]) -> None:
        self.root, self.on_failure = os.path.realpath(tempfile.mkdtemp(dir=".")), on_failure
        os.chdir(self.root)
        self.given = {file["name"] for file in files}
        self.own: list[str] = []
        self.folders: list[str] = []
        self.modules: Sequence[str] = ()
        self.codes: dict[str, CodeType] = {}
        self.loaded: list[tuple[ModuleType, CodeType]] = []
        for file in files:
            with open(make_room(file["name"]), "wb") as out:
                out.write(b64decode(file.pop("content")))
            os.chmod(file["name"], file["mode"])

    def add_work(self, source: str, modules: Sequence[str]) -> None:
        """Adds a student's files. The modules are those that the tests want from them."""
        taken = {module_of(name) for name in self.given if "/" in name or name.endswith(".py")} | {"__init__"}
        for name, original in lifted(files_under(source), modules).items():
            top = module_of(name)
            is_code = "/" in name or name.endswith(".py")
            shadows = is_code and top and top not in modules and (top in taken or is_installed(top))
            if name not in self.given:
                self.own.append(os.path.join(ASIDE, name) if shadows and name.endswith(".py") else name)
                if not any(given.startswith(name + "/") or name.startswith(given + "/") for given in self.given):
                    shutil.copy(os.path.join(source, original), make_room(self.own[-1]))
        self.modules, sources = modules, [name for name in self.own if name.endswith(".py")]
        self.adopt(sources)
        for name in sources:
            for depth in range(name.count("/") + 1):
                self.folders.append(os.path.join(self.root, *name.split("/")[:depth]))
        self.folders = sorted(dict.fromkeys([self.root] + self.folders), key=lambda folder: (ASIDE in folder, folder.count("/")))
        sys.path[:] = SYSTEM_PATH + self.folders

    def adopt(self, sources: list[str]) -> None:
        """Takes a file in other letter case, or the only file, for a module that is not there."""
        for module in self.modules:
            if any(module in name[:-3].split("/") for name in sources):
                continue
            top = [name for name in sources if "/" not in name]
            fits = [name for name in top if os.path.basename(name).lower() == module.lower() + ".py"]
            if not fits and len(self.modules) == 1:
                fits = top
            if len(fits) == 1:
                shutil.copy(fits[0], module + ".py")
                self.own.append(module + ".py")

    def conceal(self, names: Sequence[str]) -> None:
        """Compiles the instructor's files and empties them, before any of the student's code runs."""
        for name in names:
            path = os.path.join(self.root, name)
            with open(path, "rb") as file:
                source = file.read()
            tree = ast.parse(source, path)
            rewrite_asserts(tree, source, path)
            self.codes[path] = compile(tree, path, "exec", dont_inherit=True)
            os.remove(path)
            open(path, "wb").close()

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        for module in self.modules:
            sys.modules.pop(module, None)

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self.modules and is_installed(name):
            spec = PathFinder.find_spec(name, self.folders)
            if spec is None:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return spec
        if not any(file.endswith("/" + name.rpartition(".")[2] + ".py") for file in self.codes):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin not in self.codes:
            return None
        return ModuleSpec(name, self, origin=spec.origin)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        spec.has_location = True

    def exec_module(self, module: ModuleType) -> None:
        path = str(module.__file__)
        self.loaded.append((module, self.codes[path]))
        try:
            exec(self.codes[path], vars(module))
        except BaseException as error:
            self.on_failure(os.path.relpath(path, self.root), error)
            raise ImportError(path) from None
