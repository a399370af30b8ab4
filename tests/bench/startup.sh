#!/usr/bin/env bash
# startup.sh [MODEL]: seconds from launch to the first result, with an empty and a full kernel cache.
set -euo pipefail

perfdiff=${PERFDIFF:-$(dirname "$0")/../../build/bin/perfdiff}
model=${1:-zoo:resnet50}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for round in 1 2 3 4 5; do
  for cache in cold warm; do
    TIMEFORMAT="$cache %2R s"
    time "$perfdiff" exec "$model" --set "cache=$scratch/$round" --out "$scratch/out" >/dev/null
  done
done 2>&1 | sort
