# Short names for the usual CMake calls. Each target first installs what it lacks; see scripts/setup.sh.

JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 600
TOOLCHAINS ?= $(HOME)/.cache/hitweave
DPCPP := $(TOOLCHAINS)/dpcpp-2024.2.1
FPGA_EMULATOR := $(TOOLCHAINS)/fpga-emulator-2023.2.0
ROOT := $(TOOLCHAINS)/root-6.32
SANITIZED_TBB := $(TOOLCHAINS)/tbb-tsan
ARM_ROOT := $(TOOLCHAINS)/arm64
MANYLINUX := $(TOOLCHAINS)/manylinux_2_28
BARE_SYSTEM := $(TOOLCHAINS)/bare-debian
WHEEL_PYTHON ?= python3
WHEEL_ENVIRONMENT := $(abspath build/manylinux/$(notdir $(WHEEL_PYTHON)))
PYTHON_ENVIRONMENT := $(abspath build/venv)

HITWEAVE := build/release/bin/hitweave
DEMO_SAMPLE := examples/ft_minbias

# $(call build,PRESET,TARGET,CMAKE FLAGS)
define build
	@cmake --preset $(1) --log-level=WARNING $(3) $(CMAKE_FLAGS) >/dev/null
	cmake --build build/$(1) --parallel $(JOBS) --target $(2)
endef
run_tests = ctest --test-dir build/$(1) --verbose --no-tests=error --parallel $(JOBS)
dpcpp_flags := -DCMAKE_CXX_COMPILER=$(DPCPP)/bin/icpx -DCMAKE_BUILD_RPATH=$(DPCPP)/lib -DCMAKE_INSTALL_RPATH=$(DPCPP)/lib
fpga_flags := $(dpcpp_flags) -DHITWEAVE_FPGA_EMULATOR=$(FPGA_EMULATOR)/vendors

.PHONY: release demo test expected sanitize sanitize-long fuzz test-threads instructions lint lint-root format hip test-hip sycl-toolchain sycl test-sycl fpga test-fpga root test-root python test-python docs arm test-arm wheel test-wheel clean setup

release: setup
	$(call build,release,hitweave_cli)

setup:
	@scripts/setup.sh build

demo: release
	$(HITWEAVE) reco ft $(DEMO_SAMPLE) -o build/demo
	$(HITWEAVE) evaluate ft build/demo --truth $(DEMO_SAMPLE)
	$(HITWEAVE) bench ft $(DEMO_SAMPLE) --seconds 2

test: setup
	$(call build,release,all)
	$(call run_tests,release)

# Rewrites tests/regression/expected, for a change that is meant to alter results.
expected: setup
	$(call build,release,hitweave_tests)
	HITWEAVE_SOURCE=$(CURDIR) HITWEAVE_REWRITE_EXPECTED=1 build/release/bin/hitweave_tests --gtest_filter='*Regression*scalar'

sanitize: setup
	@scripts/setup.sh clang
	$(call build,sanitize,hitweave_tests hitweave_fuzz)
	$(call run_tests,sanitize) --label-exclude 'packaging|threads|long'

sanitize-long: setup
	@scripts/setup.sh clang
	$(call build,sanitize,hitweave_tests)
	$(call run_tests,sanitize) --label-regex long

fuzz: setup
	@scripts/setup.sh clang
	$(call build,sanitize,hitweave_fuzz)
	scripts/fuzz.sh build/sanitize $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-threads: setup
	@scripts/setup.sh clang
	@scripts/setup.sh tbb $(SANITIZED_TBB)
	$(call build,threads,hitweave_tests,-DTBB_DIR=$(SANITIZED_TBB)/lib/cmake/TBB)
	$(call run_tests,threads) --label-regex threads

instructions: release
	@scripts/setup.sh valgrind
	bench/instructions.py $(HITWEAVE)

lint: release python
	@scripts/setup.sh lint $(TOOLCHAINS)
	scripts/lint.sh $(TOOLCHAINS) $(PYTHON_ENVIRONMENT)

lint-root: root
	@scripts/setup.sh lint $(TOOLCHAINS)
	python3 scripts/tidy.py build/root --only src/io/root

format:
	git ls-files '*.cpp' '*.hpp' '*.cu' '*.c' '*.h' | xargs clang-format -i

hip: setup
	@scripts/setup.sh hip
	$(call build,hip,hitweave_cli)

# No AMD GPU is needed: this compiles an outside project's kernels for one, and runs them on the CPU.
test-hip: hip
	$(call build,hip,libhitweave.so)
	$(call run_tests,hip) --tests-regex custom_kernel

sycl-toolchain:
	@scripts/setup.sh sycl $(DPCPP)

sycl: setup sycl-toolchain
	$(call build,sycl,hitweave_cli,$(dpcpp_flags))

test-sycl: sycl
	build/sycl/bin/hitweave devices | grep -e '--backend sycl --device 0 .*(DPC++)'
	$(call build,sycl,hitweave_tests libhitweave.so,$(dpcpp_flags))
	$(call run_tests,sycl) --label-regex kernels

fpga: setup sycl-toolchain
	@scripts/setup.sh fpga $(FPGA_EMULATOR)
	$(call build,fpga,hitweave_cli,$(fpga_flags))

test-fpga: fpga
	build/fpga/bin/hitweave devices | grep -e '--backend fpga --device 0 .*Emulation'
	$(call build,fpga,hitweave_tests,$(fpga_flags))
	$(call run_tests,fpga) --label-regex fpga

root: setup
	@scripts/setup.sh root $(ROOT)
	$(call build,root,hitweave_cli,-DROOT_DIR=$(ROOT)/cmake)

test-root: root python
	HITWEAVE_WITH_ROOT=$(abspath build/root/bin/hitweave) $(PYTHON_ENVIRONMENT)/bin/pytest tests/python/test_root.py -k "not uproot"

# The package goes into its environment as users get it, through a wheel. With the same name for the compiler,
# ccache has most objects from the other builds.
python: $(PYTHON_ENVIRONMENT)/.installed
$(PYTHON_ENVIRONMENT)/.installed: CMakeLists.txt pyproject.toml $(shell find cmake include python src -type f ! -path '*__pycache__*') | setup
	@scripts/setup.sh python $(PYTHON_ENVIRONMENT)
	rm -rf build/wheel
	CXX=$${CXX:-c++} CMAKE_ARGS="$(CMAKE_FLAGS)" \
	  $(PYTHON_ENVIRONMENT)/bin/pip wheel --quiet --no-deps --no-build-isolation -w build/wheel .
	$(PYTHON_ENVIRONMENT)/bin/pip uninstall --quiet --yes hitweave 2>/dev/null
	$(PYTHON_ENVIRONMENT)/bin/pip install --quiet "$$(echo build/wheel/*.whl)[test,docs]"
	@touch $@

test-python: python release
	$(PYTHON_ENVIRONMENT)/bin/pytest --numprocesses $(JOBS) --maxprocesses 4

# The environment has Sphinx, and the package whose docstrings it reads.
docs: python
	@scripts/setup.sh doxygen
	rm -rf build/doxygen build/site && mkdir build/doxygen
	$(PYTHON_ENVIRONMENT)/bin/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . build/site

arm: export ARM_ROOT := $(ARM_ROOT)
arm: setup
	@scripts/setup.sh arm $(ARM_ROOT)
	$(call build,arm,hitweave_cli hitweave_tests)

test-arm: arm
	qemu-aarch64 -L $(ARM_ROOT) build/arm/bin/hitweave devices | grep -e '--isa neon' | grep -v unusable
	$(call run_tests,arm) --tests-regex '^kernels$$'

wheel:
	@scripts/setup.sh wheel $(MANYLINUX)
	@test -e $(WHEEL_ENVIRONMENT)/bin/auditwheel || { $(WHEEL_PYTHON) -m venv $(WHEEL_ENVIRONMENT) && \
	  $(WHEEL_ENVIRONMENT)/bin/pip install --quiet --upgrade pip auditwheel nanobind scikit-build-core wheel; }
	scripts/wheel.sh $(MANYLINUX) $(WHEEL_ENVIRONMENT)

# Making and entering the bare system needs root, and its Python must be of the wheel's version.
test-wheel: wheel
	@scripts/setup.sh bare $(BARE_SYSTEM)
	tests/wheel.sh $(BARE_SYSTEM) $(WHEEL_ENVIRONMENT) "$$(ls -t dist/*.whl | head -n 1)"

clean:
	rm -rf build
