import os

import pytest
from cli.conftest import jet2k  # noqa: F401

pytest.register_assert_rewrite("faults.command")

from .command import Repeater  # noqa: E402


@pytest.fixture
def leak_checking():
    """An environment in which a sanitized program reports its leaks."""
    return os.environ | {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=1"}


@pytest.fixture
def repeat(build_folder, tmp_path, leak_checking):
    started = []

    def start(arguments, files):
        program = build_folder / "tests" / "faults" / "faults_command"
        started.append(Repeater(program, tmp_path, leak_checking, arguments, files))
        right = started[-1].run()
        assert right.code == 0, right.messages
        return started[-1], right

    yield start
    for command in started:
        command.process.communicate()
