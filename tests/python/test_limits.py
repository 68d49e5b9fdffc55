import jet2k
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def restore_limits():
    yield
    jet2k.set_limits(pixels=0, memory=0)


def test_limits_can_be_lowered_and_raised():
    pixels = np.arange(600, dtype=np.uint16).reshape(20, 30)
    data = jet2k.encode(pixels)
    opened_before = jet2k.open(data)
    jet2k.set_limits(pixels=599)
    jet2k.set_limits(memory=10**9)
    for function, argument in (jet2k.decode, data), (jet2k.info, data), (jet2k.encode, pixels):
        with pytest.raises(jet2k.LimitError, match='600 pixels; the "pixels" limit is 599'):
            function(argument)
    jet2k.set_limits(pixels=6e2)
    assert np.array_equal(jet2k.decode(data), pixels)
    assert np.array_equal(opened_before[:], pixels)


@pytest.mark.parametrize("limits", [{"pixel": 1}, {"pixels": -1}, {"memory": 0.5}, {"pixels": None}])
def test_a_wrong_limit(limits):
    with pytest.raises(jet2k.ArgumentError, match=f'"{next(iter(limits))}"'):
        jet2k.set_limits(**limits)
