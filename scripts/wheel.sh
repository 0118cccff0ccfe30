#!/usr/bin/env bash
# Builds a manylinux_2_28 wheel into dist/; `make wheel` prepares for it.  usage: wheel.sh TOOLCHAIN PYTHON_ENVIRONMENT
set -euo pipefail
cd "$(dirname "$0")/.."
toolchain=$1
python=$2/bin/python
work=build/manylinux

command -v nvcc >/dev/null || echo "wheel: nvcc was not found, so this wheel will have no CUDA back end" >&2
compilers=$toolchain/bin/x86_64-conda-linux-gnu
export PATH=$toolchain/bin:$PATH CC=$compilers-gcc CXX=$compilers-g++ CUDAHOSTCXX=$compilers-g++
export CMAKE_PREFIX_PATH=$toolchain PKG_CONFIG_LIBDIR=$toolchain/lib/pkgconfig
unset PKG_CONFIG_PATH

# Nothing may come from this system, whose libraries need a newer glibc. An old system's C++ runtime lacks parts of
# C++20, so the module has its own.
rm -rf $work/built
LDFLAGS="-static-libstdc++ -L$toolchain/lib" CMAKE_ARGS="-DCMAKE_IGNORE_PREFIX_PATH=/;/usr;/usr/local \
  -DHDF5_NO_FIND_PACKAGE_CONFIG_FILE=ON -DHDF5_ROOT=$toolchain" \
  "$python" -m pip wheel --quiet --no-deps --no-build-isolation -C build-dir=$work/objects -w $work/built .

# The libraries that go into the wheel bring their licences.
"$python" -m wheel unpack $work/built/*.whl --dest $work/built/unpacked >/dev/null
"$python" scripts/licences.py "$toolchain" $work/built/unpacked/*/*.dist-info
"$python" -m wheel pack $work/built/unpacked/* --dest-dir $work/built >/dev/null

LD_LIBRARY_PATH=$toolchain/lib "$python" -m auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir dist $work/built/*.whl
