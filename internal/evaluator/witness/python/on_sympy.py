"""Watches SymPy's own runner, bin/test, through its reporter. It runs in the namespace of core.py."""
from functools import wraps

MYPY = False
if MYPY:
    from types import ModuleType
    from typing import Any, Callable

    from runner import Run, seal

SYMPY_OUTCOMES = {"test_pass": "pass", "test_fail": "fail", "test_exception": "error", "test_skip": "skip",
                  "test_xfail": "xfail", "test_xpass": "skip"}


class SympyRun(Run):
    name = None  # type: str | None

    def hear(self, call: str, arguments: "tuple[Any, ...]") -> None:
        if call == "entering_test":
            self.name = arguments[0].__name__
            self.begin(self.name)
        elif call == "finish":
            self.end(True)
        elif call in SYMPY_OUTCOMES and self.name is not None:
            self.note(self.name, SYMPY_OUTCOMES[call])
            self.inspect()
            self.conclude(self.name)
            self.name = None


def hook_sympy(module: "ModuleType") -> None:
    reporter = getattr(module, "PyTestReporter", None)
    if reporter is None or reporter.__module__ != module.__name__:
        return

    def tap(call: str, theirs: "Callable[..., object]") -> "Callable[..., object]":
        @wraps(theirs)
        def both(self: object, *args: object, **kwargs: object) -> object:
            if call == "start" and Run.may_begin():
                SympyRun("sympy")
            if isinstance(Run.current, SympyRun):
                Run.current.hear(call, args)
            return theirs(self, *args, **kwargs)
        return both

    for call in ["start", "entering_test", "finish"] + list(SYMPY_OUTCOMES):
        if hasattr(reporter, call):
            setattr(reporter, call, tap(call, getattr(reporter, call)))
    seal(module.__name__, "PyTestReporter", "SymPyTests")
