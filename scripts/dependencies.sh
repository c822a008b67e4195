# shellcheck shell=bash
# What lockstep needs, how to tell that it is there, and where it comes from. Sourced from the repository's root.
source scripts/install.sh

peer_version=13.3.5.0.6 # NVIDIA's package of CCCL 3.5
toolkit_packages=(nvidia-cuda-{nvcc,crt,runtime,cccl,cupti}"==13.2.86" nvidia-nvvm==13.2.86)
disassembler_version=13.5.76
sanitizer_version=13.5.76 # NVIDIA's package of compute-sanitizer 2026.4
downloads=$PWD/build/deps

# at_least MINIMUM COMMAND...: whether the command works, and the first version that it prints is new enough.
at_least() {
  local minimum=$1 output
  shift
  output=$("$@" 2>/dev/null) && [[ $output =~ [0-9]+\.[0-9]+ ]] &&
    printf '%s\n' "$minimum" "${BASH_REMATCH[0]}" | sort --check=quiet --version-sort
}

provide_tools() {
  local missing=()
  command -v ninja >/dev/null || missing+=(ninja-build)
  command -v python3 >/dev/null || missing+=(python3 python3-pip)
  command -v "${CXX:-g++}" >/dev/null || missing+=(g++)
  apt_install "${missing[@]}"

  if [[ -z ${CXX:-} ]] && ! at_least 12.0 g++ -dumpfullversion; then
    command -v g++-12 >/dev/null || apt_install g++-12
    export CXX=g++-12 CUDAHOSTCXX=g++-12
  fi

  PATH=$downloads/cmake/cmake/data/bin:$PATH
  if ! at_least 3.25 cmake --version; then
    pip_install "$downloads/cmake" "80 MB" cmake==3.31.6 || fail "cannot go on without CMake 3.25 or later"
    hash -r
  fi
}

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-g++}" -E -x c++ - &>/dev/null
}

# provide_libraries TESTS, which is ON or OFF
provide_libraries() {
  local missing=()
  has_header benchmark/benchmark.h || missing+=(libbenchmark-dev)
  has_header boost/math/distributions/students_t.hpp || missing+=(libboost-dev)
  has_header CLI/CLI.hpp || missing+=(libcli11-dev)
  has_header eigen3/Eigen/Core || missing+=(libeigen3-dev)
  has_header fmt/format.h || missing+=(libfmt-dev)
  has_header gelf.h || missing+=(libelf-dev)
  has_header nlohmann/json.hpp || missing+=(nlohmann-json3-dev)
  has_header xxhash.h || missing+=(libxxhash-dev)
  if [[ $1 == ON ]]; then
    has_header gtest/gtest.h || missing+=(libgtest-dev)
    has_header gmock/gmock.h || missing+=(libgmock-dev)
    has_header rapidcheck.h || missing+=(librapidcheck-dev)
    command -v git >/dev/null || missing+=(git)
  fi
  apt_install "${missing[@]}"
}

# The lockstep program puts this folder on Python's path when it makes a report.
provide_plotting() {
  local folder=$PWD/build/share/lockstep/python
  local probe='import jinja2, matplotlib; assert matplotlib.__version_info__ >= (3, 7)'
  if PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH} python3 -c "$probe" &>/dev/null; then return 0; fi
  pip_install "$folder" "180 MB" 'matplotlib>=3.7' 'jinja2>=3' || fail "cannot go on without matplotlib and Jinja2"
}

# Before 13.2, CUDA's headers declare rsqrt in a way that clashes with those of glibc 2.42, unless a user has patched them.
suits_glibc() {
  if at_least 13.2 "$1" --version || ! at_least 2.42 getconf GNU_LIBC_VERSION; then return 0; fi
  local object status=0
  object=$(mktemp)
  "$1" -ccbin "${CUDAHOSTCXX:-g++}" -x cu -c /dev/null -o "$object" &>/dev/null || status=1
  rm -f "$object"
  return "$status"
}

provide_toolkit() {
  local root=$downloads/cuda/nvidia/cu13 candidate
  for candidate in "${CUDACXX:-nvcc}" /usr/local/cuda/bin/nvcc "$root/bin/nvcc"; do
    at_least 13.0 "$candidate" --version || continue
    if suits_glibc "$candidate"; then
      CUDACXX=$(command -v "$candidate")
      export CUDACXX
      return 0
    fi
    echo "lockstep: not using $candidate: with glibc 2.42 or later, CUDA must be 13.2 or later" >&2
  done
  pip_install "$downloads/cuda" "350 MB" --no-deps "${toolkit_packages[@]}" ||
    fail "cannot go on without a CUDA 13 compiler"
  # The packages leave out two names that nvcc and CMake look for.
  ln -sfn lib "$root/lib64"
  ln -sf libcudart.so.13 "$root/lib/libcudart.so"
  export CUDACXX=$root/bin/nvcc
}

# has_disassembler FOLDER VERSION
has_disassembler() { at_least "$2" "$1/cuobjdump" --version && at_least "$2" "$1/nvdisasm" --version; }

# Looks where `lockstep sass` does, in the same order.
provide_disassembler() {
  local folder=$downloads/disassembler on_path candidate
  if [[ -n ${LOCKSTEP_DISASSEMBLER_DIR:-} ]]; then return 0; fi
  if [[ -d $folder ]]; then
    if has_disassembler "$folder/nvidia/cu13/bin" "${disassembler_version%.*}"; then return 0; fi
  else
    on_path=$(command -v cuobjdump) || on_path=$CUDACXX
    for candidate in "$on_path" "$CUDACXX"; do
      if has_disassembler "${candidate%/*}" 13.0; then return 0; fi
    done
  fi
  pip_install "$folder" "7 MB" --no-deps nvidia-cuda-{cuobjdump,nvdisasm}=="$disassembler_version" ||
    fail "cannot go on without cuobjdump and nvdisasm"
}

# Prints where it is. Older ones misjudge bulk copies, and do not check their fences.
provide_sanitizer() {
  local folder=$downloads/sanitizer candidate
  local own=$folder/nvidia/cu13/compute-sanitizer/compute-sanitizer
  for candidate in compute-sanitizer "$own"; do
    if at_least 2026.4 "$candidate" --version; then command -v "$candidate" && return 0; fi
  done
  pip_install "$folder" "55 MB" --no-deps "nvidia-cuda-sanitizer-api==$sanitizer_version" >&2 ||
    fail "cannot go on without compute-sanitizer 2026.4 or later"
  echo "$own"
}

# Sets peer_include_dir, to nothing when the pinned CCCL cannot be had.
provide_peer() {
  local folder=$downloads/cccl-$peer_version
  peer_include_dir=$folder/nvidia/cu13/include/cccl
  if [[ -f $peer_include_dir/cub/version.cuh ]]; then return 0; fi
  if (pip_install "$folder" "25 MB" --no-deps "nvidia-cuda-cccl==$peer_version"); then return 0; fi
  echo "lockstep: going on with the toolkit's CUB in place of the newest; the rows that it cannot run will say so" >&2
  peer_include_dir=
}

# provide_dependencies TESTS, which is ON or OFF
provide_dependencies() {
  provide_tools
  provide_libraries "$1"
  provide_toolkit
  provide_disassembler
  provide_plotting
  provide_peer
}
