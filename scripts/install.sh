# shellcheck shell=bash
# The two ways of installing: Debian's packages, and Python packages into a folder under build/.

fail() {
  echo "lockstep: $*" >&2
  exit 2
}

# Says what is about to be installed, and asks unless this is root or CI.
agree_to() {
  echo "lockstep: about to install $1" >&2
  if [[ $EUID == 0 || -n ${CI:-} ]]; then return 0; fi
  local answer
  read -r -p "Go ahead? [y/N] " answer && [[ $answer == [yY]* ]]
}

# apt_install PACKAGE...
apt_install() {
  if (($# == 0)); then return 0; fi
  command -v apt-get >/dev/null || fail "this is not Debian or Ubuntu; install your system's packages for: $*"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if [[ $EUID != 0 ]]; then apt=(sudo "${apt[@]}"); fi
  agree_to "with apt-get: $*" || fail "cannot go on without: $*"
  "${apt[@]}" update || echo "lockstep: could not update the package lists; trying those already here" >&2
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null || fail "apt-get could not install: $*"
}

# pip_install FOLDER SIZE [PIP_OPTION...] REQUIREMENT...
pip_install() {
  local folder=$1 size=$2
  shift 2
  if ! python3 -m pip --version &>/dev/null; then apt_install python3-pip; fi
  agree_to "with pip, into ${folder#"$PWD"/} (about $size): $*" &&
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --retries 1 --timeout 20 \
      --no-warn-conflicts --upgrade --target "$folder" "$@"
}
