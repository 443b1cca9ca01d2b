"""Writes kenlm.json from KenLM's own programs: `python tests/kenlm.py FOLDER_WITH_LMPLZ_AND_QUERY`."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from scdag.sources.sample import SAMPLE_CLEAN_TEXT, sample_posts


def run(program, *arguments, texts):
    spaced = "".join(" ".join(str(ord(letter)) for letter in text) + "\n" for text in texts)
    command = [Path(sys.argv[1], program), *arguments]
    return subprocess.run(command, input=spaced, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    clean, cases = SAMPLE_CLEAN_TEXT.read_text(encoding="utf-8").splitlines(), []
    probes = [clean[0], "", "abba", "é?", *(" ".join(post.raw) for post in sample_posts()[:8])]
    # For its discounts, KenLM takes the raw count of the last n-gram of each order. Here it occurs once.
    for train, order in ((clean, 10), (clean[:20], 3), (["ab", "abab", "bc"], 4)):
        with tempfile.NamedTemporaryFile() as model:
            run(
                "lmplz",
                "-o",
                str(order),
                "-S",
                "100M",
                "--discount_fallback",
                "--arpa",
                model.name,
                texts=train,
            )
            totals = re.findall(r"Total: (\S+)", run("query", model.name, texts=probes))
        cases.append({"order": order, "train": train, "log10": dict(zip(probes, map(float, totals)))})
    Path(__file__).with_suffix(".json").write_text(json.dumps(cases) + "\n", encoding="utf-8")
