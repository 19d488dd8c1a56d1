import unittest

from calc import twice


class T(unittest.TestCase):
    def test_three(self):
        self.assertEqual(twice(3), 6)

    def test_four(self):
        self.assertEqual(twice(4), 8)

    def test_five(self):
        self.assertEqual(twice(5), 10)

    def test_two(self):
        self.assertEqual(twice(2), 4)
