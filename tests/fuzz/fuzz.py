"""Runs the fuzzers one after another. Their corpora, logs and findings stay in the build folder."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from seeds import seeds


def write_seeds(corpus):
    for number, (target, content) in enumerate(seeds()):
        (corpus / target).mkdir(parents=True, exist_ok=True)
        (corpus / target / f"seed-{number}").write_bytes(content)


def fuzz(build, target, seconds):
    log = build / f"{target}.log"
    command = [
        build / "fuzzer",
        build / "corpus" / target,
        f"-max_total_time={seconds}",
        f"-artifact_prefix={build}/{target}-",
        "-max_len=16384",
        "-timeout=30",
        "-print_final_stats=1",
    ]
    with log.open("w") as out:
        environment = {**os.environ, "HLORUN_FUZZ_TARGET": target}
        failed = subprocess.run(command, env=environment, stderr=out, check=False).returncode != 0
    runs = re.findall(r"executed_units: (\d+)", log.read_text(errors="replace")) or ["0"]
    print(f"{target}: {runs[-1]} inputs, " + (f"FAILED: see {log}" if failed else "no finding"))
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", help="by default all")
    parser.add_argument("--seconds", type=int, default=900, help="for each target")
    options = parser.parse_intermixed_args()
    corpus = options.build / "corpus"
    if not corpus.exists():
        write_seeds(corpus)
    targets = options.targets or sorted(path.name for path in corpus.iterdir())
    sys.exit(sum(fuzz(options.build, target, options.seconds) for target in targets))
