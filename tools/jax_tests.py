"""Runs JAX's own tests on hlorun's plugin, and those that fail there on JAX's CPU backend too.

    jax_tests.py PLUGIN JAX_CHECKOUT [--one-in N] [--jobs N] [--only WORDS]

The checkout must be of the installed JAX's release. Exits 1 if a test crashes, or if fewer than 98%
pass of those that can. pytest loads this file as a plugin, to choose the tests.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

FILES = ["lax_test.py", "lax_control_flow_test.py", "lax_numpy_test.py", "linalg_test.py"]
TARGET = 0.98
CHOICE = "HLORUN_JAX_TESTS"  # a JSON file that tells pytest which tests to run
LONGEST_TEST_SECONDS = 300

Outcomes = dict[str, tuple[str, str]]
outcomes: Outcomes = {}


def pytest_collection_modifyitems(items: list[Any]) -> None:
    choice = json.loads(Path(os.environ[CHOICE]).read_text())
    names = set(choice.get("names", []))
    items[:] = [
        item
        for item in items
        if (
            item.nodeid in names
            if names
            else zlib.crc32(item.nodeid.encode()) % choice["one_in"] == 0
        )
    ]


def pytest_runtest_logreport(report: Any) -> None:
    if report.passed and report.when != "call":
        return
    crash = getattr(report.longrepr, "reprcrash", None)
    why = " ".join(str(crash.message if crash else report.longrepr).split())[:300]
    outcome = "crashed" if report.failed and "crashed while running" in why else report.outcome
    if outcomes.get(report.nodeid, ("passed",))[0] == "passed":
        outcomes[report.nodeid] = outcome, why


def pytest_sessionfinish(session: Any) -> None:
    if not hasattr(session.config, "workerinput"):
        Path(os.environ[CHOICE]).write_text(json.dumps({"outcomes": outcomes}))


def run(args: argparse.Namespace, choice: dict[str, Any], env: dict[str, str]) -> Outcomes:
    """From inside tests/, so that the installed JAX is imported, and not the checkout's."""
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "tests.json")
        exchange.write_text(json.dumps(choice))
        command = [sys.executable, "-m", "pytest", *FILES, "-k", args.only, "-p", "jax_tests"]
        command += ["-c", os.devnull, "--rootdir=.", "--noconftest", "-p", "no:cacheprovider"]
        command += [f"-n{args.jobs}", "--max-worker-restart=1000", "--tb=line"]
        command += [f"--timeout={LONGEST_TEST_SECONDS}", "--timeout-method=thread"]
        env = os.environ | env | {CHOICE: str(exchange), "PYTHONPATH": str(Path(__file__).parent)}
        done = subprocess.run(
            command, cwd=args.jax / "tests", env=env, capture_output=True, text=True
        )
        if done.returncode not in (0, 1):
            sys.exit(done.stdout[-3000:] + done.stderr)
        return dict(json.loads(exchange.read_text())["outcomes"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", type=Path)
    parser.add_argument("jax", type=Path)
    parser.add_argument("--one-in", type=int, default=1, help="run only a sample")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", default="", help="as for pytest's -k")
    args = parser.parse_args()

    plugin = {"PJRT_NAMES_AND_LIBRARY_PATHS": f"hlorun:{args.plugin.resolve()}"}
    ours = run(args, {"one_in": args.one_in}, plugin | {"JAX_PLATFORMS": "hlorun"})
    suspects = [name for name, (outcome, _) in ours.items() if outcome in ("failed", "crashed")]
    theirs = run(args, {"names": suspects}, {"JAX_PLATFORMS": "cpu"}) if suspects else {}

    counts: Counter[tuple[str, str]] = Counter()
    for name, (outcome, why) in sorted(ours.items()):
        if outcome == "failed" and theirs[name][0] != "passed":
            outcome = "failed on both"
        elif outcome in ("failed", "crashed"):
            print(f"{outcome}: {name}: {why}")
        counts[name.partition("::")[0], outcome] += 1
        counts["all", outcome] += 1
    kinds = ["passed", "failed", "crashed", "failed on both", "skipped"]
    for file in [*FILES, "all"]:
        print(f"{file:26}", ", ".join(f"{counts[file, kind]} {kind}" for kind in kinds))
    passed, failed, crashed = (counts["all", kind] for kind in kinds[:3])
    share = passed / max(1, passed + failed + crashed)
    print(f"{share:.2%} of the tests that can pass do")
    return int(crashed > 0 or share < TARGET)


if __name__ == "__main__":
    sys.exit(main())
