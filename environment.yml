# For conda users, and for Linux systems other than Debian and Ubuntu:
#   conda env create -f environment.yml && conda activate hitweave && make demo
name: hitweave
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - make
  - cmake>=3.22
  - ninja
  - ccache
  - python>=3.10
  - cli11
  - cpp-httplib
  - cppzmq
  - eigen
  - fast_float
  - fmt
  - gmock
  - gtest
  - hdf5
  - libboost-devel
  - libhwy
  - lz4-c
  - nlohmann_json
  - pkg-config
  - rapidcheck
  - tbb-devel
  - tomlplusplus
  - xxhash
  - xz
  - zlib
