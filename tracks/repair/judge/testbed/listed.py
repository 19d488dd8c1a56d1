"""Runs pytest on the tests in listed.json.

pytest stops if it is given an id that it cannot find, and data sets cut ids off
inside their brackets. So it is given the files, and the tests are picked by function.
"""
import json
import os
import sys

MYPY = False
if MYPY:
    from pytest import Item, TerminalReporter  # noqa: F401


def function_of(test):
    # type: (str) -> str
    return test.split("[")[0].replace("::()", "")


class Picker(object):
    def __init__(self, tests):
        # type: (list[str]) -> None
        self.tests = tests
        self.functions = set(function_of(test) for test in tests)

    def pytest_collection_modifyitems(self, items):
        # type: (list[Item]) -> None
        items[:] = [item for item in items if function_of(item.nodeid) in self.functions]

    def pytest_terminal_summary(self, terminalreporter):
        # type: (TerminalReporter) -> None
        """Names the skipped tests, which pytest's own summary only counts."""
        for report in terminalreporter.stats.get("skipped", []):
            in_module = [test for test in self.tests if test.startswith(report.nodeid + "::")]
            for test in in_module or [report.nodeid]:
                terminalreporter.write_line("SKIPPED " + test)


def main():
    # type: () -> None
    import pytest

    with open(os.path.join(os.path.dirname(__file__), "listed.json"), "rb") as listed:
        tests = json.loads(listed.read().decode("utf-8"))
    files = sorted(set(test.split("::")[0] for test in tests))
    files = [os.path.join(".", name) for name in files if os.path.isfile(name)]
    if not files:
        sys.exit("error: none of the listed tests' files exists")
    sys.argv[1:] = ["-rA", "--color=no", "--maxfail=0", "--continue-on-collection-errors", "--rootdir=."] + files
    sys.exit(pytest.main(sys.argv[1:], plugins=[Picker(tests)]))


if __name__ == "__main__":
    main()
