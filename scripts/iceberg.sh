# shellcheck shell=bash
# Sourced by the suite, the benchmark and the example of the Iceberg sink.
# shellcheck source=scripts/python.sh
source "$(dirname "${BASH_SOURCE[0]}")/python.sh"

# No library is to look for a cloud's credentials, here or on the network.
export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none \
  AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1

# These libraries take a second to compile, and each job is a process.
unset PYTHONDONTWRITEBYTECODE
export PYTHONPYCACHEPREFIX=$root/build/python/bytecode

# iceberg_venv NAME [PACKAGE==VERSION...]: prints the folder of an environment with what the Hadoop
# catalog needs, those packages, and the checkout's Python package on the release build.
iceberg_venv() {
  local env package
  need build
  configure release -DHBLITE_PYTHON=ON || return
  build release hblite hblite_python || return
  env=$(venv "$1" pyiceberg==0.12.0 pyiceberg-core==0.10.1 pyarrow==27.0.0 hocon-parser==1.14.2 \
    markdown-it-py==4.3.0 "$happybase" "${@:2}") || return
  package=$(echo "$env"/lib/python*/site-packages)/hblite
  rm -rf "$package"
  mkdir -p "$package/bin"
  ln -s "$root"/bindings/python/hblite/{*.py,iceberg} \
    "$root/build/release/bindings/python/_native.abi3.so" "$package"
  ln -s "$root/build/release/hblite" "$package/bin"
  printf '#!/bin/sh\nexec "%s" -m hblite "$@"\n' "$env/bin/python" >"$env/bin/hblite"
  chmod +x "$env/bin/hblite"
  echo "$env"
}
