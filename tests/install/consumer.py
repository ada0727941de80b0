"""A C and a C++ program of a user's, and the means to build and run them."""

import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "examples/spiral/spiral.mlir"

CPP_PROGRAM = """
#include <cstdio>
#include <hlorun/hlorun.hpp>
#include <hlorun/io.h>

int main(int, char **argv) {
  hlorun_weights *weights = nullptr;
  bool refused = hlorun_weights_open("no such file", &weights, nullptr) != HLORUN_OK;
  hlorun::Client client;
  hlorun::Function classify = client.load_file(argv[1]).compile();
  float point[2] = {-0.06F, -0.5F}, odds[3];
  classify.call_into({client.wrap({2}, point)}, {client.wrap({3}, odds)});
  for (int arm = 0; arm < 3; arm++) std::printf("arm %d with probability %.4f\\n", arm, odds[arm]);
  return !refused;
}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_sources(folder):
    shutil.copy(ROOT / "examples/spiral/spiral.c", folder / "app.c")
    (folder / "app.cpp").write_text(CPP_PROGRAM)


def check_program(path, **options):
    """The point lies on arm 1: see tests/product."""
    odds = re.findall(r"probability (\S+)", run(path, MODEL, **options))
    assert [float(p) > 0.9 for p in odds] == [False, True, False]


def check_cmake_project(folder, lines, *flags):
    """`lines` bring in hlorun."""
    write_sources(folder)
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(user LANGUAGES C CXX)
        set(CMAKE_CXX_STANDARD 17)
        {lines}
        add_executable(shared_c app.c)
        target_link_libraries(shared_c hlorun::hlorun)
        add_executable(static_c app.c)
        target_link_libraries(static_c hlorun::static)
        add_executable(shared_cpp app.cpp)
        target_link_libraries(shared_cpp hlorun::io)
        add_executable(static_cpp app.cpp)
        target_link_libraries(static_cpp hlorun::io_static)
        hlorun_add_aot_library(generated PROGRAM "{MODEL}")
        """)
    run("cmake", "-S", folder, "-B", folder / "build", *flags)
    run("cmake", "--build", folder / "build", "--parallel", "2")
    for name in ("shared_c", "static_c", "shared_cpp", "static_cpp"):
        check_program(folder / "build" / name)
