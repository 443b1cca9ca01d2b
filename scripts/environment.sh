# Sourced by run_all.sh and run_tests.sh. Sets $python to an interpreter that has the project installed,
# and builds .venv with the locked versions if there is none.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python="$root/.venv/bin/python"
stamp=$(cat "$root/requirements.txt" "$root/pyproject.toml" <(echo "$root") | cksum)

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null
}

build_environment() {
    local candidate base=
    for candidate in ${PYTHON:-python3 python3.15}; do
        if is_recent "$candidate"; then
            base=$candidate
            break
        fi
    done
    [ -n "$base" ] || { echo "Python 3.15 or newer is needed; set PYTHON to one." >&2; exit 1; }
    echo "Installing the locked packages into .venv. This takes a few minutes, once."
    local afresh=
    is_recent "$python" || afresh=--clear  # venv would keep the old interpreter
    "$base" -m venv $afresh "$root/.venv"
    local install=("$python" -m pip install --quiet --disable-pip-version-check)
    if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
        # The default Linux build brings gigabytes of CUDA, so take the CPU build if there is one. It comes from
        # PyTorch's index, unless pip has been given sources of its own.
        local torch=("$(grep '^torch==' "$root/requirements.txt")+cpu")
        [[ $("$python" -m pip config list) =~ index|find-links ]] ||
            torch+=(--index-url https://download.pytorch.org/whl/cpu)
        "${install[@]}" --no-deps "${torch[@]}" 2>/dev/null ||
            echo "No CPU build of torch was found. The default build takes about 7 GB."
    fi
    "${install[@]}" --requirement "$root/requirements.txt" --editable "$root"
    echo "$stamp" >"$root/.venv/stamp"
}

if [ -n "${CONDA_PREFIX:-}" ] && [ -x "$CONDA_PREFIX/bin/scdag" ] && [ -x "$CONDA_PREFIX/bin/papermill" ]; then
    python="$CONDA_PREFIX/bin/python"  # built from environment.yml
elif [ "$(cat "$root/.venv/stamp" 2>/dev/null)" != "$stamp" ]; then
    build_environment
fi
