# Sourced by run_all.sh and run_tests.sh. Sets $python to an interpreter that has the project installed,
# and builds .venv with the locked versions if there is none.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python="$root/.venv/bin/python"
stamp=$(cat "$root/requirements.txt" "$root/pyproject.toml" <(echo "$root") | cksum)

build_environment() {
    local candidate base=
    for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            base=$candidate
            break
        fi
    done
    [ -n "$base" ] || { echo "Python 3.11 or newer is needed; set PYTHON to one." >&2; exit 1; }
    echo "Installing the locked packages into .venv. This takes a few minutes, once."
    "$base" -m venv "$root/.venv"
    local install=("$python" -m pip install --quiet --disable-pip-version-check)
    if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
        # The default Linux build brings gigabytes of CUDA. Take the CPU build, from pip's own sources if they
        # have it and from PyTorch's otherwise.
        local torch
        torch="$(grep '^torch==' "$root/requirements.txt")+cpu"
        "${install[@]}" --no-deps "$torch" 2>/dev/null ||
            "${install[@]}" --no-deps "$torch" --index-url https://download.pytorch.org/whl/cpu
    fi
    "${install[@]}" --requirement "$root/requirements.txt" --editable "$root"
    echo "$stamp" >"$root/.venv/stamp"
}

if [ -n "${CONDA_PREFIX:-}" ] && [ -x "$CONDA_PREFIX/bin/scdag" ] && [ -x "$CONDA_PREFIX/bin/papermill" ]; then
    python="$CONDA_PREFIX/bin/python"  # built from environment.yml
elif [ "$(cat "$root/.venv/stamp" 2>/dev/null)" != "$stamp" ]; then
    build_environment
fi
