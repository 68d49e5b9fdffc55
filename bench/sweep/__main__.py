"""Times every operation through every interface against the peers, and lists the worst ratios first."""

import argparse
import multiprocessing
import os
import re
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path

import jet2k
from make_inputs import Pictures
from timing import Clock, race

from .cases import WILD, all_cases
from .commands import OpenjpegPrograms, OpenjphPrograms, OurProgram, children_seconds
from .jobs import Refusal, Tool
from .linked import Linked
from .operations import OPERATIONS, Match
from .packages import Imagecodecs, Package
from .report import Row, print_rows, print_summary
from .subjects import LINKED_PEERS, Subject, made_subject, wild_subject

INTERFACES = "c", "drop-in", "python", "command"
INSTRUCTION_SETS = "avx512", "avx2"


@dataclass
class Entry:
    name: str
    coder: str
    subject: Callable[[], Subject]
    picture_format: str | None = None


@dataclass
class Interface:
    ours: Tool
    peers: dict[str, Tool]
    clock: Clock = time.process_time


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sweep", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the test data, with images/ and wild/")
    parser.add_argument("--peers", type=Path, required=True, help="the prefix that has the peers' commands")
    parser.add_argument("--rows", default="", help="a regular expression, such as 'tiles.* ht (de|en)code'")
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--isa", nargs="+", choices=(*INSTRUCTION_SETS, "portable"), default=INSTRUCTION_SETS)
    parser.add_argument(
        "--seconds", type=float, default=0.004, help="for a row, which gets three turns or more"
    )
    parser.add_argument("--huge", action="store_true", help="add a picture of 250 megapixels")
    parser.add_argument("--alone", action="store_true", help="time no peer, as for a profile")
    return parser.parse_args()


def entries(data: Path, huge: bool) -> list[Entry]:
    made = [
        Entry(case.name, coder, partial(made_subject, case, coder), case.picture_format)
        for case in all_cases(Pictures(data), huge)
        for coder in case.coders
    ]
    paths = [data / "wild" / name for name in WILD]
    coders = {".jph": "ht"}
    return made + [
        Entry(path.stem, coders.get(path.suffix, "classic"), partial(wild_subject, path)) for path in paths
    ]


def interfaces(scratch: Path, peers: Path, picture_format: str | None) -> dict[str, Interface]:
    programs = scratch, peers.resolve() / "bin", picture_format
    commands: dict[str, Tool] = {"ht": OpenjphPrograms(*programs), "classic": OpenjpegPrograms(*programs)}
    return {
        "c": Interface(Linked("jet2k"), {**LINKED_PEERS}),
        "drop-in": Interface(
            Linked("OpenJPEG", "dropin_jobs"), dict.fromkeys(LINKED_PEERS, Linked("OpenJPEG"))
        ),
        "python": Interface(Package(), {coder: Imagecodecs(coder) for coder in LINKED_PEERS}),
        "command": Interface(OurProgram(scratch, picture_format), commands, children_seconds),
    }


def exists(entry: Entry, operation: str, interface: str) -> bool:
    if interface == "drop-in" and operation not in ("inspect", "decode", "window"):
        return entry.coder == "classic" and operation in ("encode", "cap") and not entry.picture_format
    return interface == "command" or not entry.picture_format


def time_entry(arguments: argparse.Namespace, entry: Entry, scratch: Path) -> Iterator[Row]:
    subject, tools = cache(entry.subject), interfaces(scratch, arguments.peers, entry.picture_format)
    for name, operation in product(arguments.interface, OPERATIONS):
        row = Row(f"{entry.name} {entry.coder} {operation}", name, os.environ["JET2K_ISA"])
        if not re.search(arguments.rows, row.name) or not exists(entry, operation, name):
            continue
        match = Match(subject(), tools[name].ours, tools[name].peers)
        try:
            OPERATIONS[operation](match)
        except Refusal as refusal:
            row.note = f"WRONG: {refusal}"
            yield row
        if match.our_work:
            rivals = [match.our_work, *([match.peer_work] if match.peer_work and not arguments.alone else [])]
            row.our_seconds, row.peer_seconds, *_ = *race(rivals, arguments.seconds, tools[name].clock), None
            row.note = match.note
            yield row


def time_instruction_set(arguments: argparse.Namespace, instruction_set: str) -> list[Row]:
    os.environ["JET2K_ISA"] = instruction_set
    rows: list[Row] = []
    for entry in entries(arguments.data, arguments.huge):
        with tempfile.TemporaryDirectory() as scratch:
            rows += time_entry(arguments, entry, Path(scratch))
    return rows


def main() -> None:
    arguments, rows = parse_arguments(), []
    warnings.simplefilter("ignore", jet2k.Jet2kWarning)  # of irregular files among the test data
    for instruction_set in arguments.isa:
        # A process has one instruction set, since the package and the drop-in keep their contexts.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            rows += process.submit(time_instruction_set, arguments, instruction_set).result()
    if not rows:
        raise SystemExit(f"no row matches '{arguments.rows}'")
    print_rows(rows)
    print_summary(rows)
    if not all(row.our_seconds for row in rows):
        raise SystemExit("some of our results were wrong")


if __name__ == "__main__":
    main()
