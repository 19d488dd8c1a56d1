"""Sees whether the main script reaches its end, for tests that use no framework. It runs in the namespace of core.py."""

MYPY = False
if MYPY:
    import os
    import sys
    from types import FrameType
    from typing import NoReturn

    from core import say


class Script(object):
    frame = None  # type: FrameType | None
    status = None  # type: str | None

    def __init__(self) -> None:
        self.their_exit = sys.exit
        sys.setprofile(self.see)

    def see(self, frame: "FrameType", event: str, argument: object) -> None:
        if frame.f_code.co_name == "_run_module_as_main":
            sys.setprofile(None)
        elif frame.f_globals.get("__name__") == "__main__":
            sys.setprofile(None)
            self.frame, self.name, self.excepthook = frame, os.path.basename(sys.argv[0]) or "-", sys.excepthook
            sys.exit = self.our_exit = self.exit
            say("run", "script", "")
            say("begin", self.name)

    def exit(self, status: object = None) -> "NoReturn":
        if self.frame is None:
            pass
        elif status not in (None, 0):
            self.status = "fail"
        else:
            self.status = "pass" if sys._getframe(1).f_globals is self.frame.f_globals else None
        raise SystemExit(status)

    def give_way(self) -> None:
        if self.frame is not None and sys.exit is self.our_exit:
            sys.exit = self.their_exit
        self.frame = None

    def end(self) -> None:
        if self.frame is None:
            return
        from opcode import opname
        last = opname[self.frame.f_code.co_code[self.frame.f_lasti]]
        if sys.exit is not self.our_exit:
            say("tamper", "sys.exit is replaced", "")
        if last.startswith("RETURN_"):
            self.status = "pass"
        elif hasattr(sys, "last_value"):
            self.status = "fail" if sys.excepthook is self.excepthook else None
        elif last == "RAISE_VARARGS":
            self.status = self.status or "pass"
        if self.status:
            say("test", self.name, self.status, "")
            say("end")


script = Script()
