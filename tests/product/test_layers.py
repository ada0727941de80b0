"""Folders depend on each other in one direction only."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Each folder of libhlorun may use those before it. All may use the public headers.
LAYERS = "base ir read calls eval passes check cpu engine pjrt api builder".split()  # noqa: SIM905
# The other libraries and the command see only the public API, and the plugin the PJRT ABI too.
OUTSIDE = {
    "src/io": ["io/"],
    "src/plugin": ["plugin/", "pjrt/abi.h", "pjrt/element_types.h"],
    "cli": [],
    "include": [],
}


def includes(folder):
    for path in sorted((ROOT / folder).rglob("*.[ch]*")):
        for header in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.MULTILINE):
            yield path.relative_to(ROOT), header


def strays(folder, allowed):
    prefixes = ("hlorun/", *allowed)
    return [f"{path}: {name}" for path, name in includes(folder) if not name.startswith(prefixes)]


def test_every_folder_has_its_place():
    placed = {f"src/{layer}" for layer in LAYERS} | OUTSIDE.keys()
    assert {f"src/{path.name}" for path in (ROOT / "src").iterdir()} <= placed


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_uses_only_those_below(layer):
    below = LAYERS[: LAYERS.index(layer) + 1]
    assert strays(f"src/{layer}", [f"{name}/" for name in below]) == []


@pytest.mark.parametrize("folder", OUTSIDE)
def test_users_of_the_library_keep_to_its_api(folder):
    assert strays(folder, OUTSIDE[folder]) == []


@pytest.mark.parametrize("layer", ["read", "cpu"])
def test_subfolders_form_no_cycle(layer):
    """Files beside the subfolders are left out: they either serve them or choose among them."""
    uses = {}
    for path, header in includes(f"src/{layer}"):
        user, used = path.parts[2:-1], Path(header).parts[1:-1]
        if user and used and header.startswith(f"{layer}/") and user[0] != used[0]:
            uses.setdefault(user[0], set()).add(used[0])
    assert uses
    graphlib.TopologicalSorter(uses).prepare()
