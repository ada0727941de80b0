"""The manual's code samples compile, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]

# What samples use without declaring it.
PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
#include <hlorun/builder.h>
#include <hlorun/io.h>
hlorun_error err;
hlorun_client *client;
hlorun_program *program;
hlorun_function *function;
"""
CPP_PRELUDE = "#include <hlorun/builder.hpp>\nhlorun::Client client;\n"
PAGE_PRELUDES = {
    "ahead-of-time": """#include "model.h"
        float state[36], command[2], torque[1], p_w[4], p_b[4], x[4], y[4];
        void *prepared, *prepare_workspace, *workspace;""",
    "async-and-dlpack": "hlorun_function *encoder, *decoder; hlorun_buffer *x;",
    "builder": "hlorun_builder *b; hlorun_op x;",
    "c-api": "float *matrix, *bias;",
    "custom-calls": "struct XLA_FFI_Error *RmsNorm(struct XLA_FFI_CallFrame *frame);",
    "dynamic-shapes": "int64_t rows; const void *x;",
}
MODEL = """func.func @main(%w: !t loc("p['w']"), %b: !t loc("p['b']"), %x: !t loc("x")) -> !t {
  %product = stablehlo.multiply %w, %x : !t
  %y = stablehlo.add %product, %b : !t
  return %y : !t
}""".replace("!t", "tensor<4xf32>")


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def as_source(sample, number):
    """Includes and whole functions stay outside, and the rest becomes a function's body."""
    outside = r"^#include.*?\n|^(?:static |int main)[^\n;]*\{\n.*?^\}\n"
    flags = re.MULTILINE | re.DOTALL
    head, body = re.findall(outside, sample, flags), re.sub(outside, "", sample, flags=flags)
    return f"{''.join(head)}void sample_{number}(void) {{\n{body}}}\n"


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_samples_compile(hlorun, tmp_path, language):
    (tmp_path / "model.mlir").write_text(MODEL)
    hlorun("aot", "model.mlir", "--name", "model", "--bind", "0,1", "--output", ".")
    hlorun("aot", ROOT / "examples/aot/policy.mlir", "--name", "policy", "--output", ".")
    sources = []
    for page in PAGES:
        prelude = PRELUDE + PAGE_PRELUDES.get(page.stem, "") if language == "c" else CPP_PRELUDE
        if found := [as_source(sample, i) for i, sample in enumerate(samples(page, language))]:
            sources.append(tmp_path / f"{page.stem}.{language}")
            sources[-1].write_text("\n".join([prelude, *found]))
    assert sources
    compiler = ["cc", "-std=c11"] if language == "c" else ["c++", "-std=c++17"]
    flags = "-fsyntax-only", "-Wall", "-Wno-unused", "-Werror", "-I", ROOT / "include"
    done = subprocess.run([*compiler, *flags, *sources], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_readme_exports_and_runs(hlorun, tmp_path):
    script = samples(ROOT / "README.md", "python")[0]
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert "0.99297" in hlorun("run", "f.mlir", "[1, 2, 3]").stdout  # 1 / (1 + e^-5 + e^-8)


def test_the_custom_call_serves_the_command(hlorun, tmp_path):
    """It uses the library's functions, and links with nothing."""
    sample = samples(ROOT / "docs/custom-calls.md", "c")[0]
    handler = sample[: sample.index("hlorun_client_register")].removeprefix("static ")
    (tmp_path / "mine.c").write_text(f"#include <stdio.h>\n#include <hlorun/hlorun.h>\n{handler}")
    flags = "-shared", "-fPIC", "-I", ROOT / "include", "-o", "mine.so"
    subprocess.run(["cc", "mine.c", *flags], cwd=tmp_path, check=True)
    (tmp_path / "p.mlir").write_text("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = stablehlo.custom_call @scale(%x) {mhlo.backend_config = {factor = 2.0 : f64}}
        : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }""")
    assert "[2, 6]" in hlorun("run", "p.mlir", "[1, 3]", "--call", "scale=mine.so").stdout


def test_the_python_page_runs(build_dir):
    script = samples(ROOT / "docs/python.md", "python")[0]
    env = {"PYTHONPATH": str(build_dir / "python")}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=env, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def exists(path, anchor):
        target = page.parent / (path or page.name)
        if not anchor or not target.exists():
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]

    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    assert [link for link in links if not exists(*link)] == []


def test_the_page_on_the_command_line_has_every_option(hlorun):
    commands = re.findall(r"^  (\w+)", hlorun("--help").stdout, re.MULTILINE)
    helps = "".join(hlorun(command, "--help").stdout for command in commands)
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("command-line", "gpus"))
    assert set(re.findall(r"--[a-z][a-z-]+", pages)) - {"--version"} == set(
        re.findall(r"^  (--\S+)", helps, re.MULTILINE)
    )
