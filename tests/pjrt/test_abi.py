"""Our declarations of PJRT against the header in OpenXLA's wheel, or the one in $PJRT_HEADER."""

import os
import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"
OURS = SOURCE / "pjrt/abi.h"


def preprocessed(header):
    command = ["cc", "-E", "-P", f"-I{SOURCE}", header]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def structs(text):
    """Each struct's field names."""
    found = {}
    for name, body in re.findall(r"struct (PJRT_\w+) \{((?:[^{}]|\{[^{}]*\})*)\}", text):
        plain = re.sub(r"\(\s*\*(\w+)\)\s*\((?:[^()]|\([^()]*\))*\)", r" \1", body)
        found[name] = re.findall(r"(\w+)\s*[;,]", plain)
    return found


def enumerators(text):
    bodies = re.findall(r"typedef enum \{([^}]*)\}", text)
    return {name for body in bodies for name in re.findall(r"PJRT_\w+", body)}


def evaluate(header, expressions, folder):
    lines = "".join(f'printf("%ld\\n", (long)({e}));\n' for e in expressions)
    source = f'#include <stdio.h>\n#include "{header}"\nint main(void) {{\n{lines}}}\n'
    command = ["cc", "-w", f"-I{SOURCE}", "-xc", "-", "-o", folder / "layout"]
    subprocess.run(command, input=source, text=True, check=True)
    printed = subprocess.run([folder / "layout"], check=True, capture_output=True).stdout
    return dict(zip(expressions, printed.split(), strict=True))


def test_offsets_sizes_and_enumerators_agree(xla_cpu_plugin, tmp_path):
    header = os.environ.get("PJRT_HEADER", xla_cpu_plugin.parent / "include/pjrt_c_api.h")
    our_text, their_text = preprocessed(OURS), preprocessed(header)
    ours, theirs = structs(our_text), structs(their_text)
    newer = OURS.read_text().partition("Newer than API 0.81")[2]
    assert all(re.sub("^PJRT_|_Args$", "", name) in newer for name in ours.keys() - theirs.keys())

    expressions = sorted(enumerators(our_text) & enumerators(their_text))
    for name in ours.keys() & theirs.keys():
        # Either may be the later release, and so the longer.
        shared = min(len(ours[name]), len(theirs[name]))
        assert ours[name][:shared] == theirs[name][:shared]
        for field in ours[name][:shared]:
            expressions += [f"offsetof({name}, {field})", f"sizeof((({name} *)0)->{field})"]
    assert len(expressions) > 1000
    assert evaluate(OURS, expressions, tmp_path) == evaluate(header, expressions, tmp_path)
