"""Programs outside the checkout build against an installed copy that was then moved."""

import os

import pytest
from consumer import MODEL, ROOT, check_cmake_project, check_program, run, write_sources


@pytest.fixture(scope="module")
def prefix(build_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build_dir, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_command(prefix):
    assert "tensor<3xf32>" in run(prefix / "bin/hlorun", "run", MODEL, "[0, 1]")


def test_cmake(prefix, tmp_path):
    lines = "find_package(hlorun 0.1 REQUIRED)"
    check_cmake_project(tmp_path, lines, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_a_subdirectory_takes_no_names_but_its_own(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(user LANGUAGES C)
        add_subdirectory("{ROOT}" hlorun)
        get_directory_property(targets DIRECTORY "{ROOT}" BUILDSYSTEM_TARGETS)
        file(WRITE targets.txt "${{targets}}")""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    targets = (tmp_path / "targets.txt").read_text().split(";")
    assert [name for name in targets if not name.startswith("hlorun")] == []


@pytest.mark.parametrize(
    ("compiler", "source", "package"), [("cc", "app.c", "hlorun"), ("c++", "app.cpp", "hlorun_io")]
)
def test_pkg_config(prefix, tmp_path, compiler, source, package):
    write_sources(tmp_path)
    folder = next(prefix.glob("**/pkgconfig"))
    env = os.environ | {"PKG_CONFIG_PATH": str(folder), "LD_LIBRARY_PATH": str(folder.parent)}
    flags = run("pkg-config", "--cflags", "--libs", package, env=env).split()
    run(compiler, source, *flags, "-o", "app", cwd=tmp_path)
    check_program(tmp_path / "app", env=env)

    flags = run("pkg-config", "--cflags", "--libs", "--static", package, env=env).split()
    archives = [f"-l:lib{flag[2:]}.a" if flag.startswith("-lhlorun") else flag for flag in flags]
    run(compiler, source, *archives, "-o", "static", cwd=tmp_path)
    check_program(tmp_path / "static")
