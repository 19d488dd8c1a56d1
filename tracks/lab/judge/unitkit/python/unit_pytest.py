"""Runs one stage under pytest, with the witness's hooks, whose files lie beside this one."""
from __future__ import annotations

import builtins
import math
import os
import random
import resource
import signal
import sys
import traceback
import unittest
from importlib import import_module
from importlib.machinery import SourceFileLoader
from posix import _exit, getpid, write
from typing import Any, Callable

import _pytest.config
import pytest
from unit_folder import Folder

HERE = os.path.dirname(__file__)
VERSION = "pytest " + pytest.__version__
FIELD_CHARS = 4000
# pytest keeps what a test prints in a file, and then reads all of it into memory.
FILE_BYTES = 32 << 20
SETTINGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
UNUSED_PLUGINS = ("doctest", "pastebin", "stepwise", "faulthandler")
# Tests replace these to give a program input, and to read its output.
REPLACEABLE = ("input", "print", "open", "_")
TOOLS = {"pytest": pytest, "unittest": unittest, "math": math}


def load_witness() -> dict[str, Any]:
    names = {"os": os, "sys": sys, "getpid": getpid, "HERE": HERE, "ORDERS": ["all"], "MYPY": False, "script": None, "loaded": {"on_unittest.py"}}
    for name in ("runner", "on_unittest", "on_pytest"):
        exec(SourceFileLoader(name, f"{HERE}/{name}.py").get_code(name) or "", names)
    return names


# What is loaded here is loaded once for all stages.
witness = load_witness()
for plugin in set(_pytest.config.default_plugins) - set(UNUSED_PLUGINS):
    import_module("_pytest." + plugin)


def speaker(pipe: int, token: str) -> Callable[..., None]:
    pid = getpid()

    def say(*fields: str) -> None:
        escaped = [field[:FIELD_CHARS].replace("%", "%25").replace("\t", "%09").replace("\n", "%0A") for field in fields]
        if getpid() == pid:
            write(pipe, ("\n" + "\t".join([token, *escaped]) + "\n").encode("utf-8", "replace"))
    return say


class Stage:
    """A pytest plugin that picks the stage's tests, and puts what the witness says of them in the lab's terms."""

    def __init__(self, orders: dict[str, Any], say: Callable[..., None]) -> None:
        self.tests, self.say = orders["tests"], say
        self.folder = Folder(orders["files"], self.fail_file)
        self.places: dict[str, str] = {}
        self.failures: dict[str, tuple[str, str]] = {}
        self.outputs: dict[str, str] = {}
        self.originals = [(module, name, value) for module in (builtins, math) for name, value in vars(module).items() if name not in REPLACEABLE]

    def plain(self, text: str) -> str:
        return text.replace(self.folder.root + "/", "")

    def describe(self, error: BaseException) -> tuple[str, str]:
        """Gives a verdict, and a message that starts with the student's file and line if the error arose there."""
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        verdict, message = "crash", "".join(traceback.format_exception_only(type(error), error))
        if isinstance(error, SyntaxError) and error.filename:
            verdict, message = "compile_error", f"{type(error).__name__}: {error.msg}"
            frames.append((error.filename, error.lineno or 0))
        elif isinstance(error, (AssertionError, pytest.fail.Exception)):
            verdict, message = "wrong_output", str(error) or message
        elif isinstance(error, MemoryError):
            verdict = "memory_limit"
        places = [f"{self.plain(file)}:{line}: " for file, line in frames if self.plain(file) in self.folder.own]
        return verdict, "".join(places[-1:]) + self.plain(message)

    def fail_file(self, file: str, error: BaseException) -> None:
        self.say("problem", file, *self.describe(error))

    def hear(self, word: str, *fields: str) -> None:
        if word == "begin" and fields[0] in self.places:
            self.say(word, self.places[fields[0]])
        elif word == "test" and fields[0] in self.places:
            self.conclude(*fields)
        elif word == "tamper" and self.plain(fields[1]) not in self.folder.given:
            self.say(word, fields[0])

    def conclude(self, test: str, status: str, message: str) -> None:
        for module, name, value in self.originals:
            if module.__dict__.get(name) is not value:
                self.say("tamper", f"{module.__name__}.{name} is replaced")
        for file, code in self.folder.loaded:
            for name, tool in TOOLS.items():
                if name in code.co_names and name not in self.folder.modules and file.__dict__.get(name, tool) is not tool:
                    self.say("tamper", f"the tests' {name} is replaced")
        if status == "pass":
            self.say("test", self.places[test], "pass")
        elif status in ("skip", "xfail"):
            self.say("test", self.places[test], "wrong_output", "a test that is skipped does not pass: " + message)
        else:
            self.say("test", self.places[test], *self.failures.get(test, ("crash", self.plain(message))), self.outputs.get(test, ""))

    def pytest_collectstart(self, collector: Any) -> None:
        if type(collector) is pytest.Module:
            self.say("load", collector.nodeid)
            # Two folders may each have a test file of one name.
            name = os.path.basename(collector.nodeid)[:-3]
            if getattr(sys.modules.get(name), "__file__", None) != os.path.join(self.folder.root, collector.nodeid):
                sys.modules.pop(name, None)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if not self.tests:
            return
        listed = {test["name"]: str(place) for place, test in enumerate(self.tests)}
        cases: dict[str, list[str]] = {}
        for item in items:
            cases.setdefault(item.nodeid.partition("[")[0], []).append(item.nodeid)
        self.places = {item.nodeid: listed[item.nodeid] for item in items if item.nodeid in listed}
        # A case's id may be made of the student's names, so one that is not found is known by its position.
        for name, place in listed.items():
            test, found = self.tests[int(place)], cases.get(name.partition("[")[0], [])
            if name not in self.places and len(found) == test["cases"]:
                self.places.setdefault(found[test["case"]], place)
        items[:] = [item for item in items if item.nodeid in self.places]

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        # A class that cannot be collected spoils a listing, but costs a student only its own tests.
        if isinstance(node, pytest.Collector) and not (self.tests and "::" in node.nodeid):
            self.fail_file(node.nodeid, call.excinfo.value)
        self.failures.setdefault(node.nodeid, self.describe(call.excinfo.value))
        self.outputs[node.nodeid] = self.plain((report.capstdout + report.capstderr)[:FIELD_CHARS])


def work(orders: dict[str, Any], pipe: int, token: str) -> None:
    say = speaker(pipe, token)
    stage = Stage(orders, say)
    folder = stage.folder
    plugins: list[object] = [stage]
    targets = list(dict.fromkeys(test["file"] for test in orders["tests"]))
    if targets:
        folder.add_work(sys.argv[1], orders["modules"])
        folder.conceal(orders["conceal"])
        folder.install()
        witness.update(say=stage.hear, PID=getpid())
        witness["hook_unittest"](unittest)
        witness["hook_pytest"](_pytest.config)
    else:
        from unit_listing import Listing, StandIns, wanted_modules
        folder.add_work(sys.argv[1], wanted_modules(folder, sys.argv[1], orders["modules"]))
        for module in folder.modules:
            say("module", module)
        plugins.append(Listing(folder, orders["named"], say))
        folder.conceal([name for name in folder.given if name.endswith(".py") and not name.endswith("__init__.py")])
        folder.install()
        if not folder.own:
            sys.meta_path.insert(0, StandIns(folder))
        targets = ["--collect-only", "."]
    settings = sorted((name for name in folder.given if os.path.basename(name) in SETTINGS),
                      key=lambda name: (name.count("/"), SETTINGS.index(os.path.basename(name))))
    options = ["-c", (settings + [os.devnull])[0], "--rootdir", folder.root, "--confcutdir", folder.root, "--import-mode=prepend",
               "--assert=plain", "--tb=native", "-qq", "--no-summary", "--maxfail=0", "--continue-on-collection-errors",
               "-o", "cache_dir=" + os.path.join(folder.root, ".pytest_cache")]
    orders.clear()
    random.seed(0)
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_BYTES, FILE_BYTES))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    del sys.argv[1:]
    status = pytest.main(options + [f"-pno:{plugin}" for plugin in UNUSED_PLUGINS] + targets, plugins)
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        say("problem", "", "crash", f"pytest stopped with {pytest.ExitCode(status).name}")
    say("end")
    _exit(0)
