"""Time and memory of each command at the usual size and at ten times that.

The encoder is tiny, so that whatever else grows is not hidden behind it.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from scdag import write_conll
from scdag.study.data import load_data
from scdag.study.presenting import Table
from scdag.study.tiny import tiny_encoder

# The peak is read inside the process: getrusage would start from the peak of the parent.
_COMMAND = """
import atexit, re, sys, scdag.cli
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
sys.exit(scdag.cli.main())
"""


def cost(arguments: str, folder: Path) -> str:
    started, command = time.perf_counter(), [sys.executable, "-c", _COMMAND, *arguments.split()]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return f"{time.perf_counter() - started:.1f} s, {int(done.stderr.split()[-1]) / 1024:,.0f} MB"


def scaling(*_: list[str]) -> Iterator[Table]:
    data = load_data("de", "real", offline=False)
    commands = {
        "--help": "--help",
        "evaluate": "evaluate {0}.conll {0}.conll",
        "train, one epoch": "train {0}.conll --out m{0} --gazetteer names.npz --encoder tiny --epochs 1",
        "predict, a sentence a line": "predict m1 {0}.txt",
        "predict, all in one line": "predict m1 {0}.line",
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiny_encoder(folder / "tiny")
        data.gazetteer.save(folder / "names.npz")
        for times in (1, 10):
            write_conll(data.train * times, folder / f"{times}.conll")
            texts = [" ".join(sentence.words) for sentence in data.train] * times
            (folder / f"{times}.txt").write_text("\n".join(texts), encoding="utf-8")
            (folder / f"{times}.line").write_text(" ".join(texts), encoding="utf-8")
        rows = [
            {
                "scdag": what,
                **{f"{len(data.train) * n:,} sentences": cost(line.format(n), folder) for n in (1, 10)},
            }
            for what, line in commands.items()
        ]
    yield Table("Whole commands on German train, with a tiny encoder", rows)
