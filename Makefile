# Short commands for people, on top of CMake. Each installs the Debian or Ubuntu packages that it lacks.
#
#   make [build]    the libraries and the command, in build/release
#   make run        decode a sample, or IN=photo.jp2 OUT=photo.png
#   make test       the C tests, then the Python ones; ARGS goes to pytest
#   make sanitize   the same under ASan and UBSan
#   make races      the tests of threads under ThreadSanitizer
#   make fuzz       run each of FUZZERS (default: all) for SECONDS; `make coverage` counts the lines reached
#   make test-arm   cross-compile for 64-bit Arm, and test the NEON kernels under QEMU
#   make lint       check formatting, clang-tidy, ruff and mypy; `make format` reformats
#   make bench      time against OpenJPEG and OpenJPH, and draw docs/speed.svg; see bench/README.md
#   make bench-python  time the Python package against C, imagecodecs, Pillow and pylibjpeg-openjpeg
#   make bench-dropin  time programs on OpenJPEG and on the drop-in libopenjp2
#   make sweep      time every operation and interface on unusual files, and list the worst ratios first
#   make gpu-check  check and time an NVIDIA card, installing nothing; `make gpu-rehearsal` needs no card
#   make install    into PREFIX

PREFIX ?= /usr/local
JET2K_DATA ?= $(abspath ../shared/data)
export JET2K_DATA

BUILD_PACKAGES := build-essential cmake ninja-build pkg-config libpng-dev libisal-dev libtiff-dev \
                  liblcms2-dev libjansson-dev libjpeg-dev libcmocka-dev opencl-c-headers libopenjp2-7-dev \
                  python3-dev help2man
TEST_PACKAGES := libopenjp2-tools openjph-tools libjpeg-turbo-progs ocl-icd-libopencl1 pocl-opencl-icd oclgrind \
                 clang libgnustep-base-dev ccache git groff-base time
# The programs that the drop-in libopenjp2 is tested and timed with.
OPENJPEG_CLIENTS := python3-pil gdal-bin imagemagick libvips-tools poppler-utils openslide-tools
TEST_PACKAGES += $(OPENJPEG_CLIENTS)
ARM_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
LINT_PACKAGES := clang-format clang-tidy libopenjph-dev libc6-dev-arm64-cross
NEED := scripts/install-packages

VENV := build/venv
PYTHON_TOOLS := $(VENV)/installed
NVJPEG2K_PACKAGE := $(abspath build/nvjpeg2k/nvidia/nvjpeg2k)
# For a CUDA toolkit that has no nvJPEG.
NVJPEG := $(if $(shell command -v nvcc),build/nvjpeg)
export JET2K_NVJPEG_HEADERS ?= $(abspath build/nvjpeg/nvidia/cu13/include)
C_SOURCES = $(shell find include src cli python compat tests fuzz bench -name '*.[chm]' -o -name '*.cpp')

.PHONY: build run test test-arm sanitize races fuzz coverage lint format bench bench-python bench-dropin sweep gpu-check gpu-rehearsal install clean
.NOTPARALLEL:
.DELETE_ON_ERROR:

build:
	@$(NEED) $(BUILD_PACKAGES)
	cmake --preset release --log-level=WARNING
	cmake --build build/release --target jet2k jet2k_static jet2k_cli dropin manual

install: build
	cmake --install build/release --prefix "$(PREFIX)"
	@# The loader finds a new library in /usr/local/lib only once its cache has it.
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi

clean:
	rm -rf build

$(PYTHON_TOOLS): requirements-dev.txt
	@$(NEED) python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# ---- Running

SAMPLE := build/sample.jhc
IN ?= $(SAMPLE)
OUT ?= build/decoded.png

run: build $(filter $(SAMPLE),$(IN))
	build/release/cli/jet2k info "$(IN)"
	build/release/cli/jet2k decode "$(IN)" "$(OUT)"
	@echo "Wrote $(OUT)"

$(SAMPLE): scripts/draw_sample.py
	@$(NEED) python3 openjph-tools
	python3 $< > build/sample.ppm
	ojph_compress -i build/sample.ppm -o $@ -reversible true > /dev/null

# ---- Testing

test: $(NVJPEG) build $(PYTHON_TOOLS)
	@$(NEED) $(TEST_PACKAGES)
	cmake --build build/release
	ctest --test-dir build/release --output-on-failure --parallel $$(nproc)
	JET2K_BUILD=build/release $(VENV)/bin/pytest --numprocesses=auto $(ARGS)

sanitize: $(PYTHON_TOOLS) | $(NVJPEG)
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES)
	cmake --preset sanitize --log-level=WARNING
	cmake --build build/sanitize
	scripts/test-sanitized build/sanitize $(VENV)/bin/pytest --numprocesses=auto $(ARGS)

races:
	@$(NEED) $(BUILD_PACKAGES)
	cmake --preset races --log-level=WARNING
	cmake --build build/races --target races
	ctest --test-dir build/races/tests/races --output-on-failure

SECONDS ?= 60

fuzz: build $(PYTHON_TOOLS)
	@$(NEED) $(TEST_PACKAGES) libclang-rt-dev
	cmake --preset fuzz --log-level=WARNING
	cmake --build build/fuzz --target fuzzers
	PYTHONPATH=tests $(VENV)/bin/python -m fuzzing.seeds build/release/src/libjet2k.so build/fuzz/corpus
	scripts/fuzz build/fuzz $(SECONDS) $(FUZZERS)

coverage: $(PYTHON_TOOLS) | $(NVJPEG)
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES) gcovr
	cmake --preset coverage --log-level=WARNING
	cmake --build build/coverage
	scripts/coverage build/coverage build/fuzz/corpus $(VENV)/bin/pytest --numprocesses=auto $(ARGS)

test-arm: | build/arm64-packages
	@$(NEED) $(BUILD_PACKAGES) $(ARM_PACKAGES)
	cmake --preset release --log-level=WARNING
	cmake --build build/release --target answers
	cmake --preset arm --log-level=WARNING
	cmake --build build/arm --target answers cpu_kernels
	scripts/test-arm build/release build/arm

build/arm64-packages:
	scripts/unpack-arm64-packages $@ libcmocka0 libcmocka-dev

# Between them, these include every header for NEON.
NEON_SOURCES := src/block/ht/lanes_avx2_neon.c src/block/classic_encoder/lanes_simd.c src/simd/isa.c

lint: $(PYTHON_TOOLS) | build/nvjpeg build/nvjpeg2k
	@$(NEED) $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@echo clang-format && clang-format --dry-run --Werror $(C_SOURCES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	cmake --preset lint --log-level=WARNING -DJET2K_NVJPEG2K="$(NVJPEG2K_PACKAGE)"
	@echo clang-tidy && scripts/clang-tidy build/lint $(filter-out %.h %.m,$(C_SOURCES))
	clang-tidy --quiet $(NEON_SOURCES) -- --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include \
	    -Isrc -Iinclude -DJK_HAVE_NEON -DJK_ISA_NEON -Wall -Wextra -fno-caret-diagnostics

format: $(PYTHON_TOOLS)
	@$(NEED) clang-format
	@clang-format -i $(C_SOURCES)
	$(VENV)/bin/ruff format

# ---- Benchmarking

SUITES := $(if $(FILES),,ht classic ht-shapes wild threads batch jpeg encode recode huge)
INPUTS := build/bench-inputs
PEERS := $(if $(shell command -v micromamba),build/peers,/usr)
RESULTS := build/bench.md
# Only a run that has all of the chart's ratios redraws it.
CHART_LACKS = $(filter-out $(SUITES),ht classic encode)$(filter --alone --filter%,$(ARGS))

.PHONY: bench-tools
bench-tools: build $(PYTHON_TOOLS) | $(PEERS)
	@$(NEED) time $(if $(filter /usr,$(PEERS)),$(TEST_PACKAGES) libopenjph-dev)
	cmake --preset release --log-level=WARNING -DJET2K_BENCH=ON -DJET2K_PEERS="$(abspath $(PEERS))" \
	    -DJET2K_BENCH_INPUTS="$(abspath $(INPUTS))"

bench: SHELL := bash
bench: bench-tools
	$(VENV)/bin/python bench/make_inputs.py --data "$(JET2K_DATA)" --peers $(PEERS) --output $(INPUTS) $(SUITES)
	cmake --build build/release --target jet2k_bench
	set -o pipefail; build/release/bench/jet2k_bench $(ARGS) $(SUITES) $(FILES) | tee $(RESULTS)
	$(if $(CHART_LACKS),,$(VENV)/bin/python bench/draw_chart.py $(RESULTS) docs/speed.svg)

bench-dropin: build $(PYTHON_TOOLS)
	@$(NEED) libopenjp2-tools python3-gdal $(OPENJPEG_CLIENTS)
	$(VENV)/bin/python bench/time_dropin.py --data "$(JET2K_DATA)" $(ARGS)

build/peers:
	micromamba create --yes --quiet --prefix "$(abspath $@)" --channel conda-forge openjph=0.31 openjpeg=2.5.4

bench-python: bench-tools
	$(VENV)/bin/python bench/make_inputs.py --data "$(JET2K_DATA)" --peers $(PEERS) --output $(INPUTS) ht classic
	cmake --build build/release --target jet2k_python jobs
	PYTHONPATH=build/release/python $(VENV)/bin/python bench/python_bench.py --inputs $(INPUTS) $(ARGS)

sweep: bench-tools
	cmake --build build/release --target jet2k_python jobs dropin_jobs
	PYTHONPATH=build/release/python:bench $(VENV)/bin/python -m sweep --data "$(JET2K_DATA)" --peers $(PEERS) $(ARGS)

gpu-check:
	scripts/gpu-check $(ARGS)

gpu-rehearsal: build | build/nvjpeg build/nvjpeg2k
	cmake --preset release --log-level=WARNING -DJET2K_NVJPEG2K="$(NVJPEG2K_PACKAGE)"
	cmake --build build/release --target standin standin_nvjpeg standin_nvjpeg2k
	LD_LIBRARY_PATH="$(abspath build/release/tests/standin)" NVJPEG2K="$(NVJPEG2K_PACKAGE)" SANITIZERS= \
	    scripts/gpu-check --quick --seconds 0

build/nvjpeg: | $(PYTHON_TOOLS)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --target $@ nvidia-nvjpeg==13.0.4.44

build/nvjpeg2k: | $(PYTHON_TOOLS)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --target $@ nvidia-nvjpeg2k-cu13==0.11.0.51
