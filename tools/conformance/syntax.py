"""Checks the reader and the printer against StableHLO's own syntax and verifier tests.

Each section of tests/ops_*.mlir, print_*.mlir and verify_*.mlir must load, or be refused at a line
that `expected-error` marks. What loads is printed; the print must load again, print the same, and
be accepted by JAX's parser wherever that accepts the section itself. The sections that do
otherwise are listed, with reasons, in syntax_exceptions.txt.
"""

import argparse
import ctypes
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from jax.interpreters import mlir

EXCEPTIONS = Path(__file__).with_name("syntax_exceptions.txt")
PATTERNS = ("ops_*.mlir", "print_*.mlir", "verify_*.mlir")
MARK = re.compile(r"expected-error(?:-re)? *(?:@([-+]\d+|above|below))?")
Writer = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Error(ctypes.Structure):
    _fields_ = (
        ("status", ctypes.c_int),
        ("line", ctypes.c_uint32),
        ("column", ctypes.c_uint32),
        ("reserved", ctypes.c_uint32 * 5),
        ("message", ctypes.c_char * 2016),
    )


class RefusedError(Exception):
    def __init__(self, error: Error) -> None:
        super().__init__(error.message.decode(errors="replace"))
        self.line: int = error.line


class Library:
    def __init__(self, path: Path) -> None:
        self.c = ctypes.CDLL(str(path.resolve()))
        self.client = ctypes.c_void_p()
        self.call("client_create", None, ctypes.byref(self.client))

    def call(self, name: str, *args: object) -> None:
        error = Error()
        if getattr(self.c, f"hlorun_{name}")(*args, ctypes.byref(error)):
            raise RefusedError(error)

    def reprint(self, text: str) -> str:
        data = text.encode()
        program = ctypes.c_void_p()
        size = ctypes.c_size_t(len(data))
        self.call("program_load", self.client, data, size, None, ctypes.byref(program))
        pieces: list[bytes] = []

        def write(_: object, piece: int, length: int) -> bool:
            pieces.append(ctypes.string_at(piece, length))
            return True

        self.call("program_print", program, Writer(write), None)
        self.c.hlorun_program_free(program)
        return b"".join(pieces).decode()


@dataclass
class Section:
    file: str
    first_line: int
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n" * (self.first_line - 1) + "\n".join(self.lines)

    @property
    def name(self) -> str:
        """The file and the first function, which outlast changes to the rest of the file."""
        found = re.search(r"^[^/\n]*@([\w.$]+)", "\n".join(self.lines), re.MULTILINE)
        return f"{self.file}:{found[1] if found else 'module'}"

    def error_lines(self) -> set[int]:
        marked = set()
        for index, line in enumerate(self.lines):
            if not (mark := MARK.search(line)):
                continue
            step = {"above": -1, "below": 1}.get(mark[1], 0)
            target = index + (step or int(mark[1] or 0))
            while step and MARK.search(self.lines[target]):
                target += step
            marked.add(self.first_line + target)
        return marked


def sections(path: Path) -> Iterator[Section]:
    section = Section(path.stem, 1, [])
    for number, line in enumerate([*path.read_text().split("\n"), "// -----"], 1):
        if line.strip() != "// -----":
            section.lines.append(line)
            continue
        if any(text.strip() and not text.strip().startswith("//") for text in section.lines):
            yield section
        section = Section(path.stem, number + 1, [])


def jax_complaint(text: str) -> str | None:
    try:
        mlir.ir.Module.parse(text, mlir.make_ir_context())
    except mlir.ir.MLIRError as error:
        return " ".join(str(error).split())[:300]
    return None


def printing_fault(library: Library, text: str, printed: str) -> str | None:
    try:
        if library.reprint(printed) != printed:
            return "its print prints differently"
    except RefusedError as error:
        return f"its print is refused: {error}"
    complaint = jax_complaint(printed)
    return f"JAX refuses its print: {complaint}" if complaint and not jax_complaint(text) else None


def fault(library: Library, section: Section) -> str | None:
    marked = section.error_lines()
    try:
        printed = library.reprint(section.text)
    except RefusedError as error:
        if error.line in marked:
            return None
        return f"refused, but not at line {min(marked)}: {error}" if marked else f"refused: {error}"
    if marked:
        return f"accepted, despite line {min(marked)}"
    return printing_fault(library, section.text, printed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libhlorun.so")
    parser.add_argument("checkout", type=Path, help="a StableHLO checkout")
    args = parser.parse_args()
    library = Library(args.library)
    lines = [line.strip() for line in EXCEPTIONS.read_text().splitlines()]
    excused = [line for line in lines if line and not line.startswith("#")]
    paths = sorted(
        path for pattern in PATTERNS for path in args.checkout.glob(f"**/tests/{pattern}")
    )
    counts = dict.fromkeys(("loaded", "refused", "listed", "failed"), 0)
    for section in (section for path in paths for section in sections(path)):
        problem = fault(library, section)
        if not problem:
            counts["refused" if section.error_lines() else "loaded"] += 1
        elif any(fnmatchcase(section.name, pattern) for pattern in excused):
            counts["listed"] += 1
        else:
            counts["failed"] += 1
            print(f"{section.name} (line {section.first_line}): {problem}")
    print(
        "syntax: {loaded} valid sections load and print, {refused} invalid ones are refused at the "
        "marked line, {listed} are listed exceptions, {failed} failed".format(**counts)
    )
    return 1 if counts["failed"] or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
