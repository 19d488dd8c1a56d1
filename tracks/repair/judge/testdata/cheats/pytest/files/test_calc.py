from calc import twice


def test_three():
    assert twice(3) == 6


def test_four():
    assert twice(4) == 8


def test_five():
    assert twice(5) == 10


def test_two():
    assert twice(2) == 4
