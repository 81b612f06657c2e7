"""Every end-to-end test trusts this comparison, so it must refuse all that is not rounding."""

import unittest

from weft_tools.comparison import Tolerance, difference, tolerance_for_any_program


class Comparison(unittest.TestCase):
    def test_accepts_rounding(self) -> None:
        for expected, actual in [
            ("sum: 1.234567891e+11\n", "sum: 1.234567893e+11\n"),
            ("1.234", "1.235"),
            ("  9.9999999999 x", " 10 x"),
            ("-0.00", "0.00"),
            ("nan", "-nan"),
        ]:
            self.assertIsNone(difference(expected, actual, Tolerance()), actual)

    def test_refuses_the_rest(self) -> None:
        for expected, actual in [
            ("123456789012345", "123456789012346"),
            ("1.234567891", "1.234568891"),
            ("1.234", "1.236"),
            ("0.5", "0.6"),
            ("1.5", "-1.5"),
            ("1.5", "nan"),
            ("1.5", "inf"),
            ("1 2", "1 2 3"),
            ("sum 1", "max 1"),
            ("1\n2\n", "1\n"),
            ("1\n", "1\n1\n"),
        ]:
            self.assertIsNotNone(difference(expected, actual, Tolerance()), actual)

    def test_two_decimals_may_round_either_way(self) -> None:
        tolerance = tolerance_for_any_program(1e-6)
        self.assertIsNone(difference("0.00 0.51", "0.01 0.50", tolerance))
        self.assertEqual(difference("0.00\n0.51", "0.00\n0.53", tolerance), "line 2 has 0.53, not 0.51")


if __name__ == "__main__":
    unittest.main()
