"""The command under faults: it gives just what it would have, or says why not and changes no file."""

import signal
import zlib

import pytest
from cli.encoding import png_of, pnm_of, scene, tiff_of
from cli.pictures import WIDE_RGB, georeferenced, stream_of
from library import jpeg
from library.writer import boxes

from .command import FILE_CALLS, Fault, assert_each_is_old_or_right, without_litter

CAUSES = {
    Fault.HEAP: ("out of memory", "cannot allocate", "insufficient memory", "cannot start a thread"),
    Fault.POOL: ("cannot allocate",),
    Fault.THREAD: ("cannot start a thread",),
    Fault.OPEN: ("too many open files",),
    Fault.READ: ("input/output error",),
    Fault.WRITE: ("no space left",),
    Fault.CLOSE: ("quota exceeded",),
    Fault.RENAME: ("not permitted",),
}

# Longer than the command's buffer, so that what follows takes another read.
XMP = b"<x>" + bytes(range(32, 127)) * 700 + b"</x>"
XMP_BOX = boxes.box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac"), XMP)
GEO_TAGS = {33550: (2, 2, 0), 33922: (0, 0, 0, 5, 5, 0)}
PLAIN = bytes(stream_of())
ORDER = boxes.definitions((0, 0, 3), (1, 0, 2), (2, 0, 1))
RICH = boxes.wrap(stream_of(), boxes.icc_profile(WIDE_RGB), ORDER) + XMP_BOX + georeferenced(GEO_TAGS, 1)[0]
PIXELS = scene((45, 37))
PNG_CHUNKS = (
    (b"iCCP", b"a\0\0" + zlib.compress(WIDE_RGB, 0)),
    (b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + XMP),
)
TIFF_TAGS = [
    (700, "B", len(XMP), XMP),
    *((code, "d", len(values), values) for code, values in GEO_TAGS.items()),
]
PGX = b"PG ML +8 45 37\n" + PIXELS[..., 0].tobytes()
# Its last number lies across the end of the first read.
TEXT = b"P2 2 1 255 7".ljust(65535) + b"123\n"

OLD_SET = {"out_0.pgx": b"old", "out_2.pgx": b"older"}
PICTURE_FOLDER = {"in/a.ppm": pnm_of(PIXELS), "in/b": pnm_of(PIXELS[::-1])}


def single(arguments, contents, **others):
    output = arguments.split()[2] if "code" in arguments else "-"
    return arguments, {"in": contents, **others} | ({} if output == "-" or others else {output: b"old"})


CASES = {
    "to PNG": single("decode in out.png", RICH),
    "to TIFF": single("decode in out.tif", RICH),
    "to TIFF in a pipe": single("decode in - --to tif", PLAIN),
    "to sRGB": single("decode in out.ppm --srgb", RICH),
    "to PGX": single("decode in out.pgx", PLAIN, **OLD_SET),
    "JPEG to raw": single("decode in out.raw", jpeg.cjpeg()),
    "from PNG": single("encode in out.jph --verify", png_of(PIXELS, PNG_CHUNKS[:1], PNG_CHUNKS[1:])),
    "from TIFF": single(
        "encode in out.jp2",
        tiff_of(PIXELS, photometric="rgb", iccprofile=WIDE_RGB, extratags=TIFF_TAGS, compression="zlib"),
    ),
    "from PPM": single("encode in out.jph", pnm_of(PIXELS)),
    "from text": single("encode in out.jph", TEXT),
    "from PGX": single("encode in out.jph", PGX),
    "from a PGX set": ("encode in.pgx out.jph", {"in_0.pgx": PGX, "in_1.pgx": PGX}),
    "from raw": single("encode in out.jph --raw 45x37x3", PIXELS.tobytes()),
    "recode": single("recode in out.jp2 --verify", PLAIN),
    "unwrap": single("recode in out.jhc", RICH),
    "info": single("info in --json", boxes.wrap(stream_of(), boxes.colour(boxes.SRGB))),
    "verify": single("verify in", PLAIN),
    "encode a folder": ("encode in out --to jph --threads 3", PICTURE_FOLDER),
    "decode a folder": (
        "decode in out --to pgx --force --threads 3",
        {"in/a.j2k": PLAIN, "in/b": PLAIN, "out/a_1.pgx": b"old"},
    ),
}


def check_failure(command, outcome, right, causes):
    if outcome.code == 0:
        assert outcome.messages == right.messages
        assert outcome == right
        return
    assert outcome.code == 1, outcome.messages
    told = (outcome.messages + outcome.output.decode(errors="replace")).lower()
    assert any(cause in told for cause in causes), told[:300]
    assert not any(word in told for word in ("damaged", "cut short")), told[:300]
    if "in/b" in command.before:
        assert_each_is_old_or_right(outcome.files, command.before, right.files)
    else:
        assert [
            name
            for name in outcome.files | command.before
            if outcome.files.get(name) != command.before.get(name)
        ] == []


def sweep(command, right, kind, causes=None, may_crash=False, **how):
    """Returns how many turns failed."""
    failures = 0
    for turn, outcome in command.each_turn(kind, **how):
        print(kind.name, turn)
        if may_crash and outcome.code in (-signal.SIGSEGV, -signal.SIGABRT):
            assert_each_is_old_or_right(without_litter(outcome.files), command.before, right.files)
        else:
            if "shrinks" in how:
                assert len(outcome.files["in"]) == how["shrinks"]
                outcome.files = outcome.files | {"in": command.before["in"]}
            check_failure(command, outcome, right, causes or CAUSES[kind])
        failures += outcome.code != 0
    return failures


def cases(*sanitized):
    """A sanitized process is slow to start and to end."""
    return [pytest.param(name, marks=[] if name in sanitized else pytest.mark.unsanitized) for name in CASES]


@pytest.mark.parametrize("name", cases("to TIFF", "to PGX", "from PNG", "from TIFF", "recode"))
def test_each_system_call_fails_in_turn(repeat, name):
    command, right = repeat(*CASES[name])
    for kind in Fault.THREAD, *FILE_CALLS:
        failures = sweep(command, right, kind)
        assert failures or kind not in (Fault.THREAD, Fault.OPEN, Fault.READ)


@pytest.mark.parametrize("name", ["to PNG", "to TIFF in a pipe", "decode a folder"])
def test_the_disk_stays_full(repeat, name):
    assert sweep(*repeat(*CASES[name]), Fault.WRITE, lasts=True)


@pytest.mark.parametrize("name", cases("from PNG"))
def test_each_of_our_allocations_fails_in_turn(repeat, name):
    assert sweep(*repeat(*CASES[name]), Fault.HEAP, only_ours=True, visits=2)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["to PGX", "from PPM", "recode", "unwrap", "info", "verify"])
def test_working_memory_runs_out(repeat, name):
    assert sweep(*repeat(*CASES[name]), Fault.POOL, visits=1)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("name", "step"),
    [
        *((name, 1) for name in ("to PNG", "to TIFF", "from PNG", "from TIFF", "encode a folder")),
        ("info", 7),
        ("to sRGB", 23),
    ],
)
def test_each_allocation_of_another_library_fails_in_turn(repeat, name, step):
    """libtiff, and glibc's fts_open, do not check all of theirs. Even their crashes must harm no file."""
    assert sweep(*repeat(*CASES[name]), Fault.HEAP, step=step, may_crash="TIFF" in name or "folder" in name)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [name for name in CASES if "in" in CASES[name][1]])
def test_the_input_shrinks_before_each_read(repeat, name):
    command, right = repeat(*CASES[name])
    assert sweep(command, right, Fault.READ, ["it has shrunk"], shrinks=len(command.before["in"]) // 50)
