"""Accepts any two positive integers that add up to the input."""
import sys
from pathlib import Path

ACCEPT, REJECT = 42, 43


def reject(message):
    Path(sys.argv[3], "teammessage.txt").write_text(message + "\n")
    sys.exit(REJECT)


total = int(Path(sys.argv[1]).read_text())
try:
    a, b = map(int, sys.stdin.buffer.read().split())
except ValueError:
    reject("The output must be two integers.")
if min(a, b) < 1 or a + b != total:
    reject("The numbers must be positive and add up to n.")
sys.exit(ACCEPT)
