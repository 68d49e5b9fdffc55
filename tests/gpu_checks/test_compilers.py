"""What clang can tell of the code that needs hardware to run: Metal, and OpenCL's real warps."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GPU = ROOT / "src" / "gpu"
APPLE = Path(__file__).parent / "apple"
WARNINGS = ["-Wall", "-Werror", "-Wno-unused-function"]


def run(*command, feed=None):
    return subprocess.run(command, input=feed, capture_output=True, text=True)


def output_of(*command):
    done = run(*command)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def compile_kernels(tool):
    def compile_with(backend, *options, appended=""):
        files = [GPU / backend / "opening.h", GPU / backend / "prelude.h", GPU / "kernels" / "all.h"]
        source = "".join(f'#include "{file}"\n' for file in files) + appended
        return run(tool("clang"), "--target=spir64", *WARNINGS, f"-I{ROOT}/src", *options, "-", feed=source)

    return compile_with


def as_metal(compile_kernels, **more):
    """C++, with Metal's reserved words."""
    options = "-xc++", "-std=c++14", "-nostdinc", "-Wno-unknown-pragmas", "-Wmissing-field-initializers"
    return compile_kernels("metal", *options, "-isystem", APPLE, "-fsyntax-only", **more).stderr


def without_generic_pointers(compile_kernels, **more):
    """OpenCL C 1.2 keeps address spaces apart, as Metal does."""
    options = "-xcl", "-cl-std=CL1.2", "-Xclang", "-cl-ext=-cl_khr_fp64", "-fsyntax-only"
    return compile_kernels("opencl", *options, **more).stderr


def with_generic_pointers(compile_kernels, **more):
    """OpenCL C 2.0 makes a pointer generic if it has no address space, which Metal would refuse."""
    done = compile_kernels("opencl", "-xcl", "-cl-std=CL2.0", "-O0", "-S", "-emit-llvm", "-o-", **more)
    return done.stderr or "\n".join(re.findall(r".*addrspace\(4\).*", done.stdout)[:5])


FAULTS = {
    as_metal: "INLINE int faulty(int vertex) { return vertex; }",
    without_generic_pointers: "INLINE PRIVATE int *faulty(GLOBAL int *word) { return word; }",
    with_generic_pointers: "int faulty(int *word) { return *word; }",
}


@pytest.mark.parametrize("complaints", FAULTS)
def test_kernels_keep_to_the_dialect(compile_kernels, complaints):
    assert complaints(compile_kernels) == ""
    assert complaints(compile_kernels, appended=FAULTS[complaints])


@pytest.mark.parametrize("file", sorted(GPU.glob("metal/*.m")), ids=lambda file: file.name)
def test_metal_host_type_checks(tool, file):
    gnustep = [
        flag for flag in output_of(tool("gnustep-config"), "--objc-flags").split() if flag[:3] == "-I/"
    ]
    runtime = output_of(tool("gcc"), "-print-file-name=include").strip()
    folders = [f"-I{ROOT}/src", f"-I{ROOT}/include", f"-I{APPLE}", f"-idirafter{runtime}"]
    folders += [f"-isystem{flag[2:]}" for flag in gnustep]
    warnings = *WARNINGS, "-Wextra", "-Wshadow", "-Wno-missing-field-initializers"
    done = run(tool("clang"), "--analyze", "--analyzer-output", "text", *warnings, *folders, file)
    assert (done.returncode, done.stderr) == (0, "")
    output_of(tool("clang"), "-fsyntax-only", *warnings, *folders, file)


@pytest.mark.parametrize(
    ("extensions", "shuffle"),
    [
        ("cl_khr_subgroups cl_intel_subgroups cl_intel_required_subgroup_size", "intel_sub_group_shuffle"),
        ("cl_khr_subgroups cl_khr_subgroup_shuffle cl_khr_subgroup_ballot", "17sub_group_shuffle"),
        ("cl_khr_subgroups", None),
    ],
    ids=["Intel", "Khronos", "no shuffles"],
)
def test_sub_groups_compile(compile_kernels, tmp_path, extensions, shuffle):
    # This target has every extension.
    known = "cl_intel_subgroups", "cl_khr_subgroup_shuffle", "cl_khr_subgroup_ballot", "cl_khr_subgroups"
    lines = [f"#undef {name}\n" for name in known] + [f"#define {name} 1\n" for name in extensions.split()]
    lines.append("uint intel_sub_group_shuffle(uint value, uint from);")
    (tmp_path / "device.h").write_text("".join(lines))
    options = "-xcl", "-cl-std=CL2.0", "-DSUB_GROUPS", "-include", tmp_path / "device.h"
    done = compile_kernels("opencl", *options, "-O0", "-S", "-emit-llvm", "-o-")
    assert done.stderr == ""
    assert "sub_group_scan_inclusive_add" in done.stdout
    assert shuffle in done.stdout if shuffle else "sub_group_shuffle" not in done.stdout


def test_nvidia_warps_assemble(compile_kernels, tool, tmp_path):
    ptx = tmp_path / "kernels.ptx"
    target = "--target=nvptx64-nvidia-nvcl", "-march=sm_75", "-Xclang", "-target-feature", "-Xclang", "+ptx63"
    assert compile_kernels("opencl", *target, "-xcl", "-DNVIDIA_PTX", "-O1", "-S", "-o", ptx).stderr == ""
    assert "shfl.sync" in ptx.read_text()
    # The driver would supply the built-in functions.
    ptx.write_text(re.sub(r"(\.func[^;{]*);", r"\1 { ret; }", ptx.read_text()))
    output_of(tool("ptxas"), "--opt-level=0", "-arch=sm_75", ptx, "-o", tmp_path / "kernels.o")
