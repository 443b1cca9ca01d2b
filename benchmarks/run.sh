#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/../scripts/environment.sh"
cd "$root"
exec "$python" -m benchmarks "$@"
