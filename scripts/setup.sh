#!/usr/bin/env bash
# Installs what a make target lacks, and says so first.
# usage: setup.sh build | hip | clang | valgrind | doxygen, or lint | sycl | fpga | root | python | tbb | arm | wheel | bare and a FOLDER
set -euo pipefail

target=${1:-}
libraries=(cppzmq-dev libboost-context-dev libcli11-dev libcpp-httplib-dev libeigen3-dev libfast-float-dev libfmt-dev
  libgmock-dev libgtest-dev libhdf5-dev libhwy-dev liblz4-dev liblzma-dev librapidcheck-dev libtbb-dev libtomlplusplus-dev
  libxxhash-dev nlohmann-json3-dev zlib1g-dev)

has() { command -v "$1" >/dev/null 2>&1; }

install_packages() {
  if ! has dpkg-query; then
    echo "setup: this is not Debian or Ubuntu, so nothing is installed. environment.yml lists what is needed." >&2
    return
  fi
  local missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "setup: installing with apt-get: ${missing[*]}"
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# A conda environment made from environment.yml has the libraries already.
in_conda_environment() { [[ -n ${CONDA_PREFIX:-} && -e $CONDA_PREFIX/include/fast_float ]]; }

# usage: install_from_conda FOLDER DESCRIPTION PACKAGE...
install_from_conda() {
  local folder=$1 description=$2
  shift 2
  [[ -e $folder/.complete ]] && return
  for manager in micromamba mamba conda; do
    has "$manager" || continue
    echo "setup: installing $description from conda-forge into $folder with $manager"
    "$manager" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >/dev/null
    touch "$folder/.complete"
    return
  done
  echo "setup: $description comes from conda-forge, which needs micromamba, mamba or conda on the PATH." >&2
  exit 1
}

# Later runtimes no longer have the emulator.
install_fpga_emulator() {
  install_from_conda "$1" "Intel's FPGA emulator 2023.2.0" intel-opencl-rt=2023.2.0
  mkdir -p "$1/vendors"
  echo "$1/lib/intel-ocl-cpu/libintelocl_emu.so" >"$1/vendors/emulator.icd"
}

# ThreadSanitizer sees no synchronisation within the packaged oneTBB, so it is built again from the same package's source.
install_sanitized_tbb() {
  [[ -e $1/.complete ]] && return
  echo "setup: building oneTBB with ThreadSanitizer into $1"
  rm -rf "$1"
  mkdir -p "$1/unpacked/lists/partial"
  cd "$1/unpacked"
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    grep -Ei 'debian|ubuntu' | sort -u >sources.list
  local apt=(apt-get -qq "-oDir::Etc::SourceList=$PWD/sources.list" -oDir::Etc::SourceParts=-
    "-oDir::State::Lists=$PWD/lists" "-oDir::Cache=$PWD" "-oAPT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source --download-only onetbb >/dev/null
  tar -xf onetbb_*.orig.tar.* --one-top-level=source --strip-components=1
  cmake -S source -B build -G Ninja --log-level=ERROR -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_C_COMPILER=clang -DTBB_SANITIZE=thread -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF \
    -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON "-DCMAKE_INSTALL_PREFIX=$1" -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
  cmake --build build --parallel "$(nproc)" --target install >/dev/null
  rm -rf "$1/unpacked"
  touch "$1/.complete"
}

# The packages are only unpacked, so the machine's own stay as they are.
install_arm_libraries() {
  install_packages g++-aarch64-linux-gnu qemu-user
  [[ -e $1/.complete ]] && return
  echo "setup: unpacking Debian's arm64 libraries into $1"
  rm -rf "$1"
  mkdir -p "$1"/apt/{lists,archives}/partial
  touch "$1/apt/status"
  local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 "-oDir::State::Lists=$1/apt/lists"
    "-oDir::State::status=$1/apt/status" "-oDir::Cache=$1/apt" "-oAPT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends "${libraries[@]}" >/dev/null
  for package in "$1"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$1"; done
  rm -rf "$1/apt"
  find "$1" -type l -lname '/*' -printf '%p\0%l\0' | while IFS= read -r -d '' link && IFS= read -r -d '' to; do
    ln -sfnr "$1$to" "$link"
  done
  touch "$1/.complete"
}

# These builds of HDF5, oneTBB, fmt and ZeroMQ ask no more of a system than manylinux_2_28 allows, and this HDF5 needs no
# network libraries.
install_wheel_toolchain() {
  install_from_conda "$1" "a compiler and libraries for glibc 2.28" gcc_linux-64=12 gxx_linux-64=12 sysroot_linux-64=2.28 \
    'hdf5=1.10.6=nompi_h3c11f04_101' tbb=2021.7.0=h924138e_0 tbb-devel fmt=9.1 zeromq=4.3.4 cppzmq cpp-httplib=0.18 cli11 eigen=3 fast_float \
    libboost-devel libhwy lz4-c nlohmann_json tomlplusplus xxhash xz zlib cmake=3 ninja pkg-config patchelf
}

# A small Debian with no compiler, in which the wheel is tested.
install_bare_system() {
  install_packages debootstrap
  [[ -e $1/.complete ]] && return
  echo "setup: making a Debian without a compiler in $1"
  rm -rf "$1"
  local mirror release
  read -r mirror release < <(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Created-By: Packages' 'Label: Debian')
  debootstrap --variant=minbase --include=python3 "$release" "$1" "$mirror" >/dev/null
  touch "$1/.complete"
}

install_python_linters() {
  local folder=$1/linters
  [[ -x $folder/bin/ruff ]] && return
  echo "setup: installing ruff with pip into $folder"
  python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check 'ruff==0.6.*'
}

install_python_environment() {
  [[ -e $1/.complete ]] && return
  python3 -c 'import ensurepip, pathlib, sysconfig; pathlib.Path(sysconfig.get_path("include"), "Python.h").stat()' \
    2>/dev/null || install_packages python3-venv python3-dev
  echo "setup: making a Python environment in $1"
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --upgrade pip nanobind scikit-build-core
  touch "$1/.complete"
}

case $target in
  build)
    in_conda_environment || install_packages g++ cmake ninja-build ccache python3 python3-dev python3-venv pkgconf "${libraries[@]}"
    ;;
  lint)
    install_packages clang-format clang-tidy python3-venv
    install_python_linters "$2"
    ;;
  clang) install_packages clang libclang-rt-dev llvm ;;
  valgrind) has valgrind || install_packages valgrind ;;
  doxygen) has doxygen || install_packages doxygen ;;
  tbb) install_sanitized_tbb "$2" ;;
  hip) has hipcc || install_packages hipcc libamdhip64-dev rocm-device-libs ;;
  sycl) install_from_conda "$2" "DPC++ 2024.2.1 (about 3 GB)" dpcpp_linux-64=2024.2.1 gxx_linux-64=12 ;;
  root) install_from_conda "$2" "ROOT 6.32 (about 2 GB)" root_base=6.32 ;;
  python) install_python_environment "$2" ;;
  arm) install_arm_libraries "$2" ;;
  wheel) install_wheel_toolchain "$2" ;;
  bare) install_bare_system "$2" ;;
  fpga) install_fpga_emulator "$2" ;;
  *)
    echo "usage: setup.sh build | hip | clang | valgrind | doxygen, or lint | sycl | fpga | root | python | tbb | arm | wheel | bare and a FOLDER" >&2
    exit 2
    ;;
esac
