"""Speaks for one process, and waits for it to import a test framework.

Every Python process runs this, so it is small. It is in no module that could be imported,
and holds on to the functions that it needs, as tests replace those of os.

These files run on Python 3.5 and up, so types are quoted or in comments. Only the checkers
follow the imports under MYPY, which also name what a file takes from the shared namespace.
"""
import atexit
import os
import site
import sys
from posix import O_NONBLOCK, O_WRONLY, close, getpid, open as open_file, set_blocking, write

MYPY = False
if MYPY:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Callable, Sequence  # noqa: F401

    from on_script import Script  # noqa: F401
    from runner import survey

HERE = os.path.dirname(__file__)  # type: str
ROOT = os.path.dirname(HERE)
PID = getpid()  # type: int
LINE_BYTES = 4000


def speaker() -> "Callable[..., None]":
    token, pipe = "%032x" % int.from_bytes(os.urandom(16), "big"), ROOT + "/pipe"

    def say(word: str, *fields: str) -> None:
        escaped = [field.replace("%", "%25").replace("\t", "%09").replace("\n", "%0A") for field in fields]
        line = "\t".join([token, word] + escaped).encode("utf-8", "replace")
        if word in ("test", "problem"):
            line = line[:max(LINE_BYTES, line.rindex(b"\t") + 200)]
        try:
            fd = open_file(pipe, O_WRONLY | O_NONBLOCK)
            try:
                set_blocking(fd, True)
                write(fd, b"\n" + line + b"\n")
            finally:
                close(fd)
        except OSError:
            pass

    return say


def load(name: str) -> None:
    """Adds one of our files to this namespace, once."""
    if name not in loaded:
        loaded.add(name)
        exec(compile(read(HERE + "/" + name), HERE + "/" + name, "exec"), globals())


def read(name: str) -> bytes:
    with open(name, "rb") as file:
        return file.read()


class Finder(object):
    """Calls a hook when its module has been loaded."""

    witness_hooks = {"_pytest.config": "pytest", "unittest": "unittest",
                     "sympy.testing.runtests": "sympy", "sympy.utilities.runtests": "sympy"}

    def find_spec(self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None) -> "ModuleSpec | None":
        if name in ("pytest", "unittest") and ORDERS[0] == "survey":
            load("runner.py")
            survey(name)
        if name not in self.witness_hooks:
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or not hasattr(spec.loader, "exec_module") or isinstance(spec.loader, type):
            return spec
        loader = spec.loader  # type: Any

        def exec_module(module: "ModuleType") -> None:
            del loader.exec_module
            loader.exec_module(module)
            framework = self.witness_hooks.pop(module.__name__, None)
            if framework:
                load("runner.py")
                load("on_%s.py" % framework)
                globals()["hook_" + framework](module)

        loader.exec_module = exec_module
        return spec


def restore_user_site() -> None:
    if os.environ.get("PYTHONUSERBASE") != ROOT + "/user":
        return
    del os.environ["PYTHONUSERBASE"]
    sys.path[:] = [entry for entry in sys.path if not entry.startswith(ROOT + "/user/")]
    site.USER_BASE = site.USER_SITE = None
    site.addusersitepackages(None)  # type: ignore[arg-type]


def take_leave() -> None:
    if getpid() == PID:
        if script:
            script.end()
        say("exit")


loaded = set()  # type: set[str]
script = None  # type: Script | None
say = speaker()  # type: Callable[..., None]
ORDERS = read(ROOT + "/orders").decode("utf-8").split("\n")  # type: list[str]
say("start")
atexit.register(take_leave)
sys.meta_path.insert(0, Finder())
restore_user_site()
if os.path.exists(ROOT + "/scripts") and ORDERS[0] != "survey":
    load("on_script.py")
