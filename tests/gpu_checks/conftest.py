import os
import shutil

import pytest


@pytest.fixture(scope="session")
def tool():
    """The path of a program, which CI must have."""

    def find(name):
        path = shutil.which(name)
        if not path:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
