import sys

from calc import twice


def main(n):
    assert twice(n) == n + n


sys.exit(main(int(sys.argv[1])))
