"""The public headers, as compiled programs rely on them in this release and every later one."""

import os
import re
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).parents[2] / "include"
HEADERS = sorted(INCLUDE.glob("hlorun/*.h"))
TEXT = re.sub(r"//.*", "", "".join(path.read_text() for path in HEADERS))
PRELUDE = "#include <stdio.h>\n" + "".join(f'#include "{path}"\n' for path in HEADERS)
CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wundef", "-pedantic", "-Werror"]


@pytest.mark.parametrize(
    ("compiler", "language", "standard", "pattern"),
    [
        (CC, "c", "c99", "*.h"),
        (CC, "c", "c11", "*.h"),
        (CXX, "c++", "c++11", "*.h"),
        (CXX, "c++", "c++17", "*.hpp"),
    ],
)
def test_each_header_compiles_alone(tmp_path, compiler, language, standard, pattern):
    sources = {tmp_path / path.stem: path for path in INCLUDE.glob(f"hlorun/{pattern}")}
    for source, header in sources.items():
        source.write_text(f'#include "{header}"\n' * 2)
    flags = [f"-std={standard}", f"-I{INCLUDE}", "-fsyntax-only", f"-x{language}"]
    subprocess.run([compiler, *STRICT, *flags, *sources], check=True)


def output_of_main(folder, body, *link):
    (folder / "main.c").write_text(f"{PRELUDE}int main(void) {{\n{body}\n}}\n")
    subprocess.run([CC, f"-I{INCLUDE}", "main.c", "-o", "main", *link], cwd=folder, check=True)
    done = subprocess.run([folder / "main"], cwd=folder, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout[-200:]
    return done.stdout


def declarations(text):
    """Each part of a list of fields or parameters, with the name that it declares."""
    for part in re.findall(r"(?:[^,;()]|\([^()]*\))+", text):
        if name := re.search(r"\(\*(\w+)\)|(\w+)(?:\[\d+\])?\s*$", part):
            yield part.strip(), name[1] or name[2]


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    """Lines of `enumerator value`, `struct size` and `struct.field offset size`."""
    enumerators = re.findall(r"(HLORUN_\w+) = ", TEXT)
    lines = [f'printf("{name} %d\\n", {name});' for name in enumerators]
    for name, body in re.findall(r"struct (\w+) \{(.*?)\}", TEXT, re.DOTALL):
        lines.append(f'printf("{name} %zu\\n", sizeof({name}));')
        for _, field in declarations(body):
            place = f"offsetof({name}, {field}), sizeof((({name} *)0)->{field})"
            lines.append(f'printf("{name}.{field} %zu %zu\\n", {place});')
    return output_of_main(tmp_path_factory.mktemp("layouts"), "\n".join(lines)).splitlines()


def test_layouts_and_values_are_those_on_the_list(layouts):
    """Once released, a line may change only for the size of a struct that may grow."""
    listed = Path(__file__).with_name("symbols") / "layouts.txt"
    assert layouts == listed.read_text().splitlines()


def test_options_end_in_no_padding(layouts):
    """A field added there would leave struct_size as it is, and read what old callers never set."""
    numbers = {name: [*map(int, rest)] for name, *rest in map(str.split, layouts)}
    options = [name.split(".")[0] for name in numbers if name.endswith(".struct_size")]
    assert len(options) > 10
    for struct in options:
        ends = [sum(place) for name, place in numbers.items() if name.startswith(f"{struct}.")]
        assert numbers[f"{struct}.struct_size"][0] == 0
        assert [max(ends)] == numbers[struct], struct


MAKE_HANDLES = r"""
setbuf(stdout, NULL);
const char text[] = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {"
                    "  return %x : tensor<?xf32> }";
hlorun_client *a_client; hlorun_program *a_program; hlorun_function *a_function;
hlorun_buffer *a_buffer; hlorun_future *a_future; hlorun_tensor *a_tensor;
hlorun_weights *a_weights; hlorun_builder *a_builder = NULL;
if (hlorun_client_create(NULL, &a_client, NULL) ||
    hlorun_program_load(a_client, text, sizeof text - 1, NULL, &a_program, NULL) ||
    hlorun_program_compile(a_program, NULL, &a_function, NULL) ||
    hlorun_buffer_create(a_client, HLORUN_U8, 0, NULL, NULL, &a_buffer, NULL) ||
    hlorun_function_call_async(a_function, NULL, 0, NULL, 0, NULL, &a_future, NULL) ||
    hlorun_tensor_scalar(a_client, HLORUN_BOOL, 1, &a_tensor, NULL) ||
    hlorun_npy_write(a_buffer, "a.npy", NULL) || hlorun_weights_open("a.npy", &a_weights, NULL))
  return 1;
const hlorun_signature *a_signature = hlorun_function_signature(a_function);
void *somewhere[4];
"""
NEW_BUILDER = "hlorun_builder_free(a_builder); hlorun_builder_create(a_client, 0, &a_builder, 0);"


def value_for(declaration, name, has_handles):
    handle = re.fullmatch(r"(?:const )?hlorun_(\w+) \*\w+", declaration)
    if has_handles and handle and f"*a_{handle[1]}" in MAKE_HANDLES:
        return f"a_{handle[1]}"
    if has_handles and name.startswith("out"):
        return "NULL" if name == "outputs" else "(void *)somewhere"
    is_number = re.fullmatch(r"(size_t|int|hlorun_dtype) \w+", declaration)
    return "1" if has_handles and is_number else "{0}"


@pytest.mark.parametrize("has_handles", [False, True])
def test_null_crashes_no_function(build_dir, tmp_path, has_handles):
    """Either every pointer is NULL, or only handles and places for results are there."""
    lines = [MAKE_HANDLES]
    for result, name, parameters in re.findall(
        r"^HLORUN_API ([^(]*?)(\w+)\(([^;]*)\);", TEXT, re.M
    ):
        if has_handles and name.endswith("_free"):
            continue
        taken = [pair for pair in declarations(parameters) if pair[0] != "void"]
        values = "".join(f"{text} = {value_for(text, n, has_handles)}; " for text, n in taken)
        call = f"{name}({', '.join(n for _, n in taken)})"
        if result.strip() == "hlorun_status" and not has_handles:
            call = f"if ({call} != HLORUN_INVALID_ARGUMENT) return 1"
        lines.append(f'puts("{name}"); {NEW_BUILDER} {{ {values}{call}; }}')
    link = [f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-lhlorun_io", "-lhlorun"]
    assert len(output_of_main(tmp_path, "\n".join(lines), *link).split()) > 250
