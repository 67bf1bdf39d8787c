import unittest

from shop.basket import total


class BasketTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([2, 3]), 5)
