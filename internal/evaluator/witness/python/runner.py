"""What the hooks for all frameworks share. It runs in the namespace of core.py."""
from operator import is_
from types import FunctionType

MYPY = False
if MYPY:
    import os
    import sys
    from posix import getpid
    from types import CodeType, ModuleType
    from typing import Callable, Sequence

    from core import HERE, ORDERS, PID, say, script

# unittest leaves the frames of a module with this name out of its tracebacks.
__unittest = True

TARGETS = ORDERS[1:]  # type: list[str]
RANK = ["pass", "xfail", "skip", "error", "fail"]


class Run(object):
    """The outermost run of a framework. There is one at a time."""

    current = None  # type: Run | None

    def __init__(self, framework: str) -> None:
        Run.current = self
        if script:
            script.give_way()
        self.told = set()  # type: set[tuple[str, str]]
        self.outcomes = {}  # type: dict[str, tuple[str, str]]
        self.failed = False
        say("run", framework, "", *sys.argv[1:])
        # The processes that tests start are left alone.
        rest = [entry for entry in os.environ.pop("PYTHONPATH", "").split(":") if entry != HERE]
        if any(rest):
            os.environ["PYTHONPATH"] = ":".join(rest)

    @staticmethod
    def may_begin() -> bool:
        return Run.current is None and getpid() == PID

    def begin(self, test: str) -> None:
        self.outcomes[test] = ("pass", "")
        say("begin", test)

    def note(self, test: str, status: str, message: str = "") -> None:
        if RANK.index(status) > RANK.index(self.outcomes.get(test, ("pass",))[0]):
            self.outcomes[test] = (status, message)

    def conclude(self, test: str) -> None:
        status, message = self.outcomes.pop(test, ("pass", ""))
        self.failed = self.failed or status in ("fail", "error")
        say("test", test, status, message)

    def problem(self, name: str, message: str) -> None:
        self.failed = True
        say("problem", name, message)

    def tamper(self, what: str, by: object = None) -> None:
        found = (what, file_of(by))
        if found not in self.told:
            self.told.add(found)
            say("tamper", *found)

    def inspect(self) -> None:
        for seal in seals:
            seal.check(self)
        if isinstance(getattr(sys.gettrace(), "__func__", sys.gettrace()), FunctionType):
            self.tamper("a trace function is set", sys.gettrace())

    def end(self, reached: bool) -> None:
        self.inspect()
        if reached and getpid() == PID:
            say("end")
        Run.current = None

    def in_forks(self, parts: "Sequence[Callable[[], object]]") -> bool:
        """Calls each target's function in a fork. Returns whether all passed."""
        passed = True
        for target, part in zip(TARGETS, parts):
            say("part", target)
            child = os.fork()
            if child == 0:
                try:
                    part()
                    self.inspect()
                    leave(1 if self.failed else 0)
                finally:
                    leave(1)
            if os.waitpid(child, 0)[1] != 0:
                passed = False
                say("problem", target, "it does not pass")
                if ORDERS[0] == "failfast":
                    break
        return passed


class Seal(object):
    """Notices when the functions and classes of a module or class are replaced, or given other code."""

    def __init__(self, owner: "type | ModuleType") -> None:
        self.names = vars(owner)
        self.title = owner.__module__ + "." + owner.__name__ if isinstance(owner, type) else owner.__name__
        self.keys = [key for key, value in self.names.items() if isinstance(value, (FunctionType, type, classmethod, staticmethod, property))]
        self.values = [self.names[key] for key in self.keys]
        self.functions = [value for value in self.values if isinstance(value, FunctionType)]
        self.codes = [function.__code__ for function in self.functions]

    def check(self, run: "Run") -> None:
        if not all(map(is_, map(self.names.get, self.keys), self.values)):
            for key, value in zip(self.keys, self.values):
                if self.names.get(key) is not value:
                    run.tamper("%s.%s is replaced" % (self.title, key), self.names.get(key))
        for function, code in zip(self.functions, self.codes):
            if function.__code__ is not code:
                run.tamper("%s.%s is replaced" % (self.title, function.__name__), function)


def seal(module: str, *classes: str) -> None:
    if module in sys.modules:
        owners = [sys.modules[module]] + [getattr(sys.modules[module], name, None) for name in classes]
        seals.extend(Seal(owner) for owner in owners if owner is not None)


def code_of(function: object) -> "CodeType | None":
    function = getattr(function, "__func__", function)
    return function.__code__ if isinstance(function, FunctionType) else None


def file_of(function: object) -> str:
    code = code_of(function)
    return code.co_filename if code else ""


def check_origin(run: "Run", what: str, function: object, module: "ModuleType | None") -> None:
    """Tells of a function that comes from another file than the module that has it."""
    for _ in range(20):
        function = getattr(function, "__wrapped__", function)
    home = getattr(module, "__file__", None)
    if home and os.path.basename(file_of(function)) != os.path.basename(home):
        run.tamper(what + " is replaced", function)


def survey(framework: str) -> None:
    """Records how the runner was called, and ends the process."""
    from zlib import crc32
    setting = ascii((sys.executable, sys.flags, sys.warnoptions, sys.argv[0], os.getcwd(), sorted(os.environ.items())))
    say("run", framework, str(crc32(setting.encode())), *sys.argv[1:])
    say("exit")
    leave(0)


seals = []  # type: list[Seal]
leave = os._exit
if TARGETS and TARGETS[0] in sys.argv[1:]:
    place = sys.argv.index(TARGETS[0], 1)
    sys.argv[place:place + 1] = TARGETS
else:
    TARGETS = []
