from calc import twice


def test_nine():
    assert twice(9) == 18
