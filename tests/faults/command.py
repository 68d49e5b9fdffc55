"""Drives command.c, which runs one jet2k command line again and again, with a fault at a chosen call."""

import os
import re
import subprocess
from dataclasses import dataclass
from enum import IntFlag
from itertools import count

Fault = IntFlag("Fault", "HEAP POOL LIMIT THREAD OPEN READ WRITE CLOSE RENAME")
FILE_CALLS = Fault.OPEN, Fault.READ, Fault.WRITE, Fault.CLOSE, Fault.RENAME


@dataclass
class Outcome:
    code: int
    files: dict
    output: bytes
    messages: str


class Repeater:
    def __init__(self, program, root, environment, arguments, files):
        self.root, self.folder = root, root / "folder"
        self.before = {name: bytes(contents) for name, contents in files.items()}
        self.present = {}
        self.folder.mkdir()
        self.process = subprocess.Popen(
            [program, *arguments.split(), *["--threads=1"] * ("--threads" not in arguments)],
            cwd=self.folder,
            env=environment | {"TMPDIR": str(self.folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def restore(self):
        for name in self.present.keys() - self.before.keys():
            (self.folder / name).unlink()
        for name, contents in self.before.items():
            if self.present.get(name) != contents:
                (self.folder / name).parent.mkdir(exist_ok=True)
                (self.folder / name).write_bytes(contents)

    def read_folder(self):
        files = {}
        for parent, _, names in os.walk(self.folder):
            for name in names:
                with open(path := f"{parent}/{name}", "rb") as file:
                    files[path[len(str(self.folder)) + 1 :]] = file.read()
        return files

    def run(
        self, kinds=0, turn=0, lasts=False, visits=0, only_ours=False, signal=0, shrinks=0, resumes=False
    ):
        """None if there is no such turn. It starts from the first files, unless it `resumes`."""
        if not resumes:
            self.restore()
        self.process.stdin.write(
            b"%d %d %d %d %d %d %d\n" % (kinds, turn, lasts, visits, only_ours, signal, shrinks)
        )
        status, struck = map(int, self.process.stdout.read(100).split())
        self.present = self.read_folder()
        messages = re.sub(r"\([\d.]+ s\)", "", (self.root / "stderr").read_text(errors="replace"))
        outcome = Outcome(
            os.waitstatus_to_exitcode(status), self.present, (self.root / "stdout").read_bytes(), messages
        )
        return outcome if struck or not kinds else None

    def each_turn(self, kinds, step=1, **how):
        for turn in count(0, 1 if "JET2K_EVERY_FAULT" in os.environ else step):
            if not (outcome := self.run(kinds, turn, **how)):
                return
            yield turn, outcome


def without_litter(files):
    return {name: data for name, data in files.items() if ".jet2k-" not in name}


def assert_each_is_old_or_right(files, before, right):
    assert files.keys() >= before.keys()
    assert [name for name, data in files.items() if data not in (before.get(name), right.get(name))] == []
