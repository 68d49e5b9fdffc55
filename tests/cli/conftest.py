import subprocess

import pytest


class Command:
    """Runs jet2k in an empty folder of its own."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def start(self, *arguments, **options):
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "stdin": subprocess.DEVNULL,
        } | options
        return subprocess.Popen([self.program, *map(str, arguments)], cwd=self.folder, **options)

    def __call__(self, *arguments, code=0, says=None, feed=None, **options):
        """`says` must be on standard error; by default, that must be empty. Returns standard output."""
        if feed is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                output, messages = process.communicate(feed, timeout=120)
            finally:
                process.kill()
        self.messages = messages.decode()
        assert process.returncode == code, self.messages
        assert self.messages == "" if says is None else says in self.messages, self.messages
        return output

    def put(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(contents))
        return path

    def decode(self, contents, output, *arguments, **options):
        self.put("in.jph", contents)
        self("decode", "in.jph", output, *arguments, **options)
        return self.folder / output

    def encode(self, contents, output, *arguments, **options):
        self.put("in", contents)
        self("encode", "in", output, *arguments, **options)
        return self.folder / output

    def files(self, below=""):
        root = self.folder / below
        return sorted(str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir())


@pytest.fixture
def jet2k(build_folder, tmp_path):
    return Command(build_folder / "cli" / "jet2k", tmp_path)
