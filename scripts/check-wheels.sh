#!/usr/bin/env bash
# Resolves the pins for each supported system and Python, with nothing to compile. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
# These two come only as source, but are pure Python.
pure=(--no-binary antlr4-python3-runtime --no-binary connection-pool)
for system in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do
  for python in 3.11 3.12 3.13; do
    MACOSX_DEPLOYMENT_TARGET=14.0 uv pip compile --quiet pyproject.toml --extra dev \
      --constraint requirements.txt --python-platform "$system" --python-version "$python" \
      --only-binary :all: "${pure[@]}" >/dev/null
    echo "PASSED: $system, Python $python"
  done
done
