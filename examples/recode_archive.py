"""Recodes a tree of JPEG 2000 files to HTJ2K on a Dask cluster whose machines share the file system.

Usage: python recode_archive.py SOURCE TARGET SCHEDULER

Files that are already in TARGET are left alone, so a second run finishes an interrupted one.
"""

import os
import sys
import tempfile
import uuid
from pathlib import Path

import jet2k
from distributed import Client, as_completed

SUFFIXES = {".jp2", ".jpx", ".jpf", ".j2k", ".j2c", ".jpc"}


def recode_file(source: Path, target: Path, staging: Path) -> None:
    """Safe to repeat, as Dask does when a worker dies: the target appears whole or not at all."""
    recoded = jet2k.recode(source, format="jph", threads=1)
    draft = staging / uuid.uuid4().hex
    with draft.open("xb") as file:
        file.write(recoded)
        file.flush()
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)


def plan(source: Path, target: Path) -> dict[Path, Path]:
    """Maps each output to its input."""
    if not source.is_dir():
        raise NotADirectoryError(f"{source} is not a folder")
    inputs: dict[Path, Path] = {}
    for path in sorted(source.rglob("*")):
        if path.suffix.lower() in SUFFIXES and not path.is_dir():
            output = target / path.relative_to(source).with_suffix(".jph")
            if inputs.setdefault(output, path) != path:
                raise ValueError(f"{inputs[output]} and {path} would both become {output}")
    return inputs


def recode_archive(client: Client, source: Path, target: Path) -> dict[Path, BaseException]:
    """Gives the files that failed, each with its cause."""
    inputs = plan(source.absolute(), target.absolute())
    target.mkdir(parents=True, exist_ok=True)
    # A killed worker cannot remove its draft, so all drafts go in a folder that this process removes.
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=target.absolute()) as staging:
        tasks = {
            client.submit(recode_file, path, output, Path(staging)): path
            for output, path in inputs.items()
            if not output.exists()
        }
        return {tasks[task]: error for task in as_completed(tasks) if (error := task.exception())}


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with Client(sys.argv[3]) as cluster:
        failures = recode_archive(cluster, Path(sys.argv[1]), Path(sys.argv[2]))
    sys.exit("\n".join(f"{path}: {error}" for path, error in failures.items()) or None)
