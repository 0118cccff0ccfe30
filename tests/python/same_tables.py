import numpy as np


def assert_same(found, expected):
    assert sorted(found) == sorted(expected), "the tables differ"
    for name in expected:
        assert list(found[name]) == list(expected[name]), f"the columns of {name} differ"
        for column in expected[name]:
            np.testing.assert_array_equal(found[name][column], expected[name][column], f"{name}.{column}", strict=True)
