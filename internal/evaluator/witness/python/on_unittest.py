"""Watches unittest, and runners that are built on its suites. It runs in the namespace of core.py."""
from functools import partial, wraps

MYPY = False
if MYPY:
    import sys
    from types import ModuleType
    from typing import Any, Callable  # noqa: F401
    from unittest import TestCase, TestProgram, TestResult, TestSuite

    from _typeshed import ExcInfo
    from core import say
    from runner import TARGETS, Run, check_origin, code_of, seal

COROUTINE = 0x80


def hook_unittest(unittest: "ModuleType") -> None:
    start_program, run_suite = unittest.TestProgram.__init__, unittest.TestSuite.run

    @wraps(start_program)
    def __init__(self: "TestProgram", *args: object, **kwargs: object) -> None:
        if Run.may_begin():
            UnittestRun("unittest")
        start_program(self, *args, **kwargs)

    @wraps(run_suite)
    def run(self: "TestSuite", result: "TestResult", *args: object, **kwargs: object) -> object:
        current = UnittestRun("unittest") if Run.may_begin() else Run.current
        if not isinstance(current, UnittestRun) or current.result is not None:
            return run_suite(self, result, *args, **kwargs)
        current.listen(result)
        reached = False
        try:
            if TARGETS and len(list(self)) == len(TARGETS):
                if not current.in_forks([partial(run_suite, type(self)([part]), result) for part in self]):
                    result.errors.append((unittest.FunctionTestCase(run), "a test does not pass"))
                result.testsRun += len(TARGETS)
            else:
                run_suite(self, result, *args, **kwargs)
            reached = current.failed or not getattr(result, "shouldStop", False)
            return result
        finally:
            current.end(reached)

    unittest.TestProgram.__init__, unittest.TestSuite.run = __init__, run
    seal("unittest")
    seal("unittest.case", "TestCase", "_Outcome", "_AssertRaisesContext", "_AssertRaisesBaseContext", "_AssertWarnsContext")
    seal("unittest.suite", "BaseTestSuite", "TestSuite")
    seal("unittest.loader", "TestLoader")
    seal("unittest.result", "TestResult")
    seal("unittest.runner", "TextTestResult", "TextTestRunner")


class Body(object):
    """Stands in for a TestCase's method until that is called, to see that it is, and that it returns."""

    def __init__(self, run: "Run", case: "TestCase") -> None:
        self.run, self.case, self.returned = run, case, False
        self.name = getattr(case, "_testMethodName", "")
        method = getattr(case, self.name, None)  # type: Any
        self.own = vars(case).get(self.name)
        self.stand_in = None  # type: Callable[..., object] | None
        code = code_of(method)
        if code is None or code.co_flags & COROUTINE:
            self.returned = True
            return

        @wraps(method)
        def stand_in(*args: object, **kwargs: object) -> object:
            self.withdraw()
            value = method(*args, **kwargs)
            self.returned = True
            return value

        self.stand_in = vars(case)[self.name] = stand_in

    def withdraw(self) -> None:
        if self.stand_in is not None and vars(self.case).get(self.name) is self.stand_in:
            del vars(self.case)[self.name]
            if self.own is not None:
                vars(self.case)[self.name] = self.own

    def inspect(self, passed: bool) -> None:
        self.withdraw()
        if passed and not self.returned:
            self.run.tamper("a test passes although its body did not run to its end")
        for name, value in list(vars(self.case).items()):
            if callable(value) and name.startswith(("assert", "fail")):
                self.run.tamper("a test's %s is replaced" % name, value)
        for owner in type(self.case).__mro__:
            if owner.__module__ in ("unittest.case", "builtins"):
                continue
            for name, value in list(vars(owner).items()):
                if name == self.name:
                    check_origin(self.run, "a test's body", value, sys.modules.get(owner.__module__))
                elif name.startswith(("assert", "fail")) and callable(value):
                    check_origin(self.run, "a test's " + name, value, sys.modules.get(owner.__module__))


class UnittestRun(Run):
    """Hears all that the result is told."""

    result = None  # type: TestResult | None
    case = None  # type: TestCase | None
    body = None  # type: Body | None

    def listen(self, result: "TestResult") -> None:
        self.result = result
        self.taps = {}  # type: dict[str, Callable[..., object]]
        for name in ("startTest", "stopTest", "addSuccess", "addFailure", "addError", "addSkip",
                     "addExpectedFailure", "addUnexpectedSuccess", "addSubTest"):
            if hasattr(result, name):
                self.taps[name] = self.tap(getattr(self, name), getattr(result, name))
        vars(result).update(self.taps)

    @staticmethod
    def tap(ours: "Callable[..., None]", theirs: "Callable[..., object]") -> "Callable[..., object]":
        def both(*args: object, **kwargs: object) -> object:
            ours(*(args + tuple(kwargs.values())))
            return theirs(*args, **kwargs)
        return both

    def end(self, reached: bool) -> None:
        for name in self.taps:
            vars(self.result).pop(name, None)
        Run.end(self, reached)

    def startTest(self, case: "TestCase") -> None:
        if type(case).__name__ != "_FailedTest":
            self.case, self.name, self.heard = case, case.id(), False
            self.begin(self.name)
            self.inspect()
            self.body = Body(self, case)

    def stopTest(self, case: "TestCase") -> None:
        if case is not self.case or self.body is None:
            return
        if not self.heard:
            self.note(self.name, "error", "the test ended with no outcome")
        self.body.inspect(self.outcomes[self.name][0] == "pass")
        for name, tap in self.taps.items():
            if vars(self.result).get(name) is not tap:
                self.tamper("the result's %s is replaced" % name, vars(self.result).get(name))
        self.inspect()
        self.conclude(self.name)
        self.case = self.body = None

    def hear(self, case: "TestCase", status: str, message: str = "") -> None:
        if self.case is not None:
            self.heard = True
            self.note(self.name, status, message)
        elif status in ("fail", "error"):
            self.problem(case.id(), message)
        else:
            say("test", case.id(), status, message)

    def addSuccess(self, case: "TestCase") -> None:
        self.hear(case, "pass")

    def addFailure(self, case: "TestCase", error: "ExcInfo") -> None:
        self.hear(case, "fail", describe(error))

    def addError(self, case: "TestCase", error: "ExcInfo") -> None:
        self.hear(case, "error", describe(error))

    def addSkip(self, case: "TestCase", reason: object) -> None:
        self.hear(case, "skip", str(reason))

    def addExpectedFailure(self, case: "TestCase", error: "ExcInfo") -> None:
        self.hear(case, "xfail", describe(error))

    def addUnexpectedSuccess(self, case: "TestCase") -> None:
        self.hear(case, "fail", "it passes, but is expected to fail")

    def addSubTest(self, case: "TestCase", subtest: "TestCase", error: "ExcInfo | None") -> None:
        if error is not None:
            self.hear(case, "fail" if issubclass(error[0], case.failureException) else "error", describe(error))


def describe(error: "ExcInfo") -> str:
    try:
        return "%s: %s" % (error[0].__name__, error[1])
    except Exception:
        return "an exception that cannot be printed"
