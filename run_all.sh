#!/usr/bin/env bash
# Runs every notebook. `./run_all.sh --help` lists the options.
set -euo pipefail
source "$(dirname "$0")/scripts/environment.sh"
exec "$python" -P -m scdag.study "$@"
