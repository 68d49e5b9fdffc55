import os

import pytest

if not os.environ.get("CI"):
    pytest.importorskip("jet2k", reason="the Python package is not built: it needs Python 3.11's headers")
