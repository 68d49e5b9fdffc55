"""Each example of the manual, the header and the help runs on an installed jet2k, among sample files."""

import os
import re
import shutil
import sys
from dataclasses import replace

import pytest

from . import run
from .manual import EXAMPLES, helps_of

if sys.version_info < (3, 11):
    pytest.skip("the samples need the packages of Python 3.11", allow_module_level=True)

from .samples import make_samples

# By page and the start of a line. The line is left out of a shell example, and any other example whole.
NOT_RUN_HERE = {
    ("README.md", "make run"): ".ci/run runs it",
    ("README.md", "make test"): "it is what runs this",
    ("README.md", "import jet2k"): "test_python_package.py runs it in each kind of installation",
    ("python.md", "python3 -m venv"): "test_python_package.py makes such environments",
    ("python.md", "pip install ."): "test_python_package.py builds and installs the package",
    ("benchmarks.md", "python3 bench/draw_chart.py"): "it would redraw the checkout's; test_chart.py runs it",
}

# What a C example that is no whole program may take as given. It prints only if a call fails.
SURROUNDINGS = """
#include <jet2k.h>
#include <stdio.h>
#include <stdlib.h>
%s
int main(void)
{
    jet2k_context *context;
    jet2k_image *image;
    jet2k_shape shape;
    jet2k_report report;
    if (jet2k_context_create(NULL, &context, &report) ||
        jet2k_open(context, &(jet2k_source){.path = "scan.jp2"}, &image, &report) ||
        jet2k_get_shape(image, NULL, &shape, &report))
        return 1;
    __attribute__((unused)) jet2k_surface surface = {malloc(shape.size), shape.size};
    { %s }
}
"""
FILE_SCOPE = re.compile(r"^(?:#include|static) .*\n", re.MULTILINE)


def exemptions_of(page, line):
    return {key for key in NOT_RUN_HERE if key[0] == page and line.startswith(key[1])}


def runnable_part(example):
    lines = example.code.splitlines(keepends=True)
    if example.language == "sh":
        return replace(example, code="".join(line for line in lines if not exemptions_of(example.page, line)))
    return replace(example, code="") if exemptions_of(example.page, lines[0]) else example


@pytest.fixture(scope="session")
def samples(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    make_samples(folder, prefix / "bin" / "jet2k")
    (program,) = (example for example in EXAMPLES if example.page == "c.md" and "main(" in example.code)
    (folder / "program.c").write_text(program.code)
    return folder


@pytest.fixture
def run_among_samples(samples, prefix, libraries, gpu_environment, tmp_path):
    environment = {
        "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": libraries / "pkgconfig",
        "LD_LIBRARY_PATH": f"{libraries}:{gpu_environment['LD_LIBRARY_PATH']}",
    }
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    return lambda *command: run(*command, cwd=tmp_path, **environment)


@pytest.fixture
def run_sh(run_among_samples, libraries):
    def run_script(code):
        # The loader would pass over a folder that is not there.
        for installed in re.findall(r"/usr/local/lib/(\S+)", code):
            assert (libraries / installed).exists()
        script = code.replace("/usr/local/lib", str(libraries))
        return run_among_samples("bash", "-euo", "pipefail", "-c", script)

    return run_script


@pytest.fixture
def run_python(run_among_samples):
    return lambda code: run_among_samples(sys.executable, "-c", code)


@pytest.fixture
def run_c(run_sh, tmp_path):
    def compile_and_run(code):
        if "main(" not in code:
            code = SURROUNDINGS % ("".join(FILE_SCOPE.findall(code)), FILE_SCOPE.sub("", code))
        (tmp_path / "example.c").write_text(code)
        run_sh("cc -Wall -Werror example.c -o example $(pkg-config --cflags --libs jet2k)")
        assert run_sh("./example scan.jp2 made.jph") == b""
        if "fwrite(" in code:
            run_sh("jet2k verify made.jph")

    return compile_and_run


@pytest.mark.parametrize(
    "example",
    [example for example in map(runnable_part, EXAMPLES) if example.code.strip()],
    ids=lambda example: f"{example.page}:{example.line}",
)
def test_example(example, request):
    if "cuda" in example.code.lower():
        request.getfixturevalue("standin_path")
    request.getfixturevalue(f"run_{example.language}")(example.code)


def test_the_examples_in_the_help(prefix, run_sh):
    helps = "".join(helps_of(prefix / "bin" / "jet2k").values())
    commands = re.findall(r"^  jet2k .*", helps, re.MULTILINE)
    assert commands
    run_sh("\n".join(commands))


def test_each_language_and_the_header_have_examples():
    assert {example.language for example in EXAMPLES} == {"sh", "python", "c"}
    assert "jet2k.h" in {example.page for example in EXAMPLES}


def test_each_exemption_is_needed():
    lines = [(example.page, line) for example in EXAMPLES for line in example.code.splitlines()]
    assert {key for page, line in lines for key in exemptions_of(page, line)} == set(NOT_RUN_HERE)
