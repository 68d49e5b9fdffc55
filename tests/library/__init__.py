"""Tests of the public C API, called through cffi."""

import pytest

pytest.register_assert_rewrite(
    *(f"{__name__}.{name}" for name in ("api", "checks", "drivers", "gpu", "markers"))
)
