"""Watches pytest, from version 3 on. It runs in the namespace of core.py."""
from functools import partial, wraps

MYPY = False
if MYPY:
    import os
    import sys
    from types import FrameType
    from typing import Any, Callable, Generator  # noqa: F401
    from unittest import TestCase

    from core import HERE, loaded, say
    from on_unittest import Body
    from pluggy import Result  # noqa: F401
    from pytest import CollectReport, Config, Item, Session, TestReport  # noqa: F401
    from runner import TARGETS, Run, check_origin, code_of, file_of, seal

# These hooks decide what runs, and what is reported of it.
DECISIVE = ["pytest_" + name for name in (
    "collection_modifyitems", "pycollect_makeitem", "runtestloop", "runtest_protocol", "runtest_setup", "runtest_call",
    "pyfunc_call", "runtest_makereport", "runtest_logreport", "report_teststatus", "sessionfinish")]


def hook_pytest(module: "Any") -> None:
    get_config = module.get_config

    @wraps(get_config)
    def get_watched_config(*args: object, **kwargs: object) -> object:
        if not Run.may_begin():
            return get_config(*args, **kwargs)
        run = Run("pytest")
        config = get_config(*args, **kwargs)
        config.pluginmanager.register(pytest_plugin(run, config, os.path.dirname(sys.modules["_pytest"].__file__ or "")), "witness")
        seal("pytest")
        seal("_pytest.runner", "CallInfo")
        seal("_pytest.reports", "BaseReport", "TestReport")
        seal("_pytest.python", "Function")
        seal("_pytest.python_api", "RaisesContext", "ApproxBase", "ApproxScalar")
        seal("_pytest.raises", "RaisesExc")
        seal("_pytest.unittest", "TestCaseFunction")
        seal("_pytest.assertion.rewrite", "AssertionRewriter")
        return config

    module.get_config = get_watched_config


def pytest_plugin(run: "Run", config: "Config", pytest_folder: str) -> object:
    from pluggy import HookimplMarker
    hook = HookimplMarker("pytest")
    # From version 9.2 on, pytest wants an id parsed.
    ids = sys.modules.get("_pytest.nodeid")
    parse_id = ids.NodeId.parse if ids else str  # type: Callable[[str], Any]
    planned = set()  # type: set[str]
    called = set()  # type: set[str]
    reported = set()  # type: set[str]
    ending = {}  # type: dict[str, bool]
    names = {}  # type: dict[str, str]
    calls = {}  # type: dict[str, Call]

    def name_of(node: str) -> str:
        if node not in names:
            names[node] = str(config.cwd_relative_nodeid(parse_id(node))).replace("::()::", "::")
        return names[node]

    def inspect() -> None:
        run.inspect()
        for name in DECISIVE:
            caller = getattr(config.hook, name)
            for impl in caller.get_hookimpls() if hasattr(caller, "get_hookimpls") else caller._wrappers + caller._nonwrappers:
                source = file_of(impl.function)
                if not source.startswith((pytest_folder + "/", HERE + "/")) and "-packages/" not in source:
                    run.tamper(name + " is hooked", impl.function)

    def end() -> None:
        asked = getattr(config.option, "version", False) or getattr(config.option, "help", False)
        complete = run.failed or planned <= reported or getattr(config.option, "collectonly", False)
        run.end(bool(asked or ending.get("finished") and complete and not ending.get("stopped")))

    def run_items(items: "list[Item]") -> None:
        for item, following in zip(items, items[1:] + [None]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        inspect()

    class Witness(object):
        def pytest_collectreport(self, report):
            # type: (CollectReport) -> None
            if report.failed:
                run.problem(name_of(report.nodeid), message_of(report))
            elif report.skipped:
                say("test", name_of(report.nodeid), "skip", message_of(report))

        @hook(tryfirst=True)
        def pytest_runtestloop(self, session):
            # type: (Session) -> bool | None
            inspect()
            parts = parts_of(session.items, name_of)
            if session.testsfailed or not parts:
                planned.update(item.nodeid for item in session.items)
                return None
            if not run.in_forks([partial(run_items, items) for items in parts]):
                session.testsfailed += 1
            return True

        def pytest_runtest_logstart(self, nodeid):
            # type: (str) -> None
            run.begin(name_of(nodeid))

        @hook(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self, item):
            # type: (Item) -> Generator[None, Result[None], None]
            call = calls[item.nodeid] = Call(run, item)
            outcome = yield
            call.finish(outcome.excinfo is not None)
            inspect()

        def pytest_runtest_logreport(self, report):
            # type: (TestReport) -> None
            name = name_of(report.nodeid)
            if report.failed:
                run.note(name, "fail" if report.when == "call" else "error", message_of(report))
            elif report.skipped:
                run.note(name, "xfail" if hasattr(report, "wasxfail") else "skip", message_of(report))
            elif getattr(report, "outcome", "") == "rerun":
                run.outcomes.pop(name, None)
            if report.when == "call":
                called.add(name)
            elif report.when == "teardown":
                if name not in called and run.outcomes.get(name, ("pass",))[0] == "pass":
                    run.note(name, "skip", "it was set up, but not run")
                if report.nodeid in calls:
                    calls.pop(report.nodeid).inspect(run.outcomes.get(name, ("pass",))[0] == "pass")
                reported.add(report.nodeid)
                run.conclude(name)

        def pytest_keyboard_interrupt(self):
            # type: () -> None
            ending["stopped"] = not run.failed

        def pytest_internalerror(self):
            # type: () -> None
            ending["stopped"] = True

        def pytest_sessionfinish(self):
            # type: () -> None
            inspect()
            ending["finished"] = True

    config.add_cleanup(end)
    return Witness()


class Call(object):
    """Sees whether a test's function is entered, and whether it raises. It adds no frame to a plain test's stack."""

    def __init__(self, run: "Run", item: "Any") -> None:
        self.run, self.item, self.entered, self.raised = run, item, True, False
        self.body = None  # type: Body | None
        self.profile = self.see
        if hasattr(item, "startTest") and "on_unittest.py" in loaded:
            item.startTest = self.start_case
        elif hasattr(item, "function"):
            self.code = code_of(item.obj)
            if getattr(item, "cls", None) is None:
                check_origin(run, "a test's body", item.obj, item.module)
            if self.code is not None and sys.getprofile() is None:
                self.entered = False
                sys.setprofile(self.profile)

    def start_case(self, case: "TestCase") -> None:
        del self.item.startTest
        self.body = Body(self.run, case)
        self.item.startTest(case)

    def see(self, frame: "FrameType", event: str, argument: object) -> None:
        if frame.f_code is self.code:
            self.entered = True
            sys.setprofile(None)

    def finish(self, raised: bool) -> None:
        self.raised = raised
        if sys.getprofile() is self.profile:
            sys.setprofile(None)

    def inspect(self, passed: bool) -> None:
        if self.body is not None:
            self.body.inspect(passed)
        if passed and (self.raised or not self.entered):
            self.run.tamper("a test passes although its body did not run to its end")


def parts_of(items: "list[Item]", name_of: "Callable[[str], str]") -> "list[list[Item]]":
    """Lists each target's items, unless a target has none or an item has no target."""
    keys = [os.path.relpath(file) + colons + rest for file, colons, rest in (target.partition("::") for target in TARGETS)]
    parts = {key: [] for key in keys}  # type: dict[str, list[Item]]
    for item in items if TARGETS else []:
        name = name_of(item.nodeid)
        owners = [name[:at] for at in range(len(name) + 1) if name[at:at + 1] in ":[/" and name[:at] in parts]
        if not owners:
            return []
        for owner in owners:
            parts[owner].append(item)
    return [parts[key] for key in keys] if all(parts.values()) else []


def message_of(report: "CollectReport | TestReport") -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    return crash.message if crash is not None else str(report.longrepr)[-2000:]
