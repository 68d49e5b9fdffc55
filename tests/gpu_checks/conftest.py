import shutil

import pytest
from conftest import skip_unless_in_ci


@pytest.fixture(scope="session")
def tool():
    """Gives the path of a program."""
    return lambda name: shutil.which(name) or skip_unless_in_ci(f"{name} is not installed")
