import pytest
from loaded import INPUTS, Loaded

LOADED = {}


@pytest.fixture(params=[[], ["-O0"]], ids=["default", "O0"])
def load(kiln, request):
    """Loads a file of Inputs/, once for all tests with the same flags."""

    def loaded(name, *flags):
        key = (name, *flags, *request.param)
        if key not in LOADED:
            LOADED[key] = Loaded(kiln, INPUTS / name, *key[1:])
        return LOADED[key]

    return loaded
