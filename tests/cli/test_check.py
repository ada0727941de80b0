"""hlorun check, as a user types it."""

import pytest

ENGINES = pytest.mark.parametrize("engine", ["native", "eval"])


def call(target, first, second, t="f32"):
    return f"""func.func @main() {{
  %a = stablehlo.constant dense<{first}> : tensor<{t}>
  %b = stablehlo.constant dense<{second}> : tensor<{t}>
  stablehlo.custom_call @check.{target}(%a, %b) : (tensor<{t}>, tensor<{t}>) -> ()
  return
}}
"""


def op(text):
    return f"""func.func @test() {{
  %a = stablehlo.constant dense<1.0> : tensor<f32>
  %b = stablehlo.constant dense<0x3F800002> : tensor<f32>
  check.{text}
  return
}}
"""


@pytest.fixture
def check(hlorun, tmp_path):
    def run(text, *options, passes=True):
        (tmp_path / "t.mlir").write_text(text)
        out = hlorun("check", "t.mlir", *options, status=0 if passes else 1).stdout
        assert out.endswith("1 passed, 0 failed\n" if passes else "0 passed, 1 failed\n")
        return out

    return run


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        (call("expect_close", 1.0, "0x3F800003"), True),
        (call("expect_close", 1.0, "0x3F800004"), False),
        (call("expect_close", "0x80000002", "0x00000001"), True),
        (call("expect_close", "0x80000002", "0x00000002"), False),
        (call("expect_close", "0x7F7FFFFF", "0x7F800000"), False),
        (call("expect_close", "0x7FC00000", "0xFFC00001"), True),
        (call("expect_close", "(1.0, 2.0)", "(1.0, 2.001)", "complex<f32>"), False),
        (call("expect_almost_eq", 1.0, 1.0009), True),
        (call("expect_almost_eq", 1.0, 1.0011), False),
        (call("expect_almost_eq", 1.0, "0x7FC00000"), False),
        (call("eq", 1.0, 1.0009), False),
        (call("expect_eq", 0.0, -0.0), True),
        (call("expect_eq", "0x7FC00000", "0x7FC00000"), False),
        (call("expect_eq", 2**60, 2**60 + 1, "i64"), False),
        (op("expect_close %a, %b, max_ulp_difference = 2 : tensor<f32>, tensor<f32>"), True),
        (op("expect_close %a, %b, max_ulp_difference = 1 : tensor<f32>, tensor<f32>"), False),
        (op("expect_almost_eq_const %a, dense<1.00009> : tensor<f32>"), True),
        (op("expect_almost_eq_const %a, dense<1.0002> : tensor<f32>"), False),
        (op("expect_almost_eq %a, %b, tolerance = 1.0e-9 : tensor<f32>"), False),
        (op("expect_eq %a, %b : tensor<f32>"), False),
    ],
    ids=lambda case: "",
)
def test_tolerances_are_upstreams(check, text, passes):
    check(text, passes=passes)


def test_a_failure_has_its_true_line_and_later_sections_still_run(check):
    wrong = call("expect_eq", "[1, 2, 3]", "[1, 5, 4]", "3xi32")
    sections = ["// nothing\n", call("expect_eq", 1.0, 1.0), wrong, "func.func oops\n", wrong]
    lines = check("// -----\n".join(sections), passes=False).splitlines()
    assert [line.split(":")[1] for line in lines[:3]] == ["13", "17", "22"]
    assert "2 of the 3 elements" in lines[0]
    assert "element 1: 2 against 5" in lines[0]


def test_every_test_function_runs(check):
    wrong = call("expect_eq", 1.0, 2.0)
    out = check(wrong.replace("main", "first") + wrong.replace("main", "second"), passes=False)
    assert "(in @first)" in out
    assert "(in @second)" in out


LOOP = """func.func private @is_below(%i: tensor<i32>) {
  %limit = stablehlo.constant dense<LIMIT> : tensor<i32>
  %least = stablehlo.minimum %i, %limit : tensor<i32>
  check.expect_eq %i, %least : tensor<i32>
  return
}
func.func @main() {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end = stablehlo.constant dense<20> : tensor<i32>
  %0 = stablehlo.while(%i = %one) : tensor<i32> cond {
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    func.call @is_below(%i) : (tensor<i32>) -> ()
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return
}"""


@ENGINES
def test_a_check_in_a_loop_holds_on_every_trip(check, engine):
    check(LOOP.replace("LIMIT", "19"), "--engine", engine)
    out = check(LOOP.replace("LIMIT", "9"), "--engine", engine, passes=False)
    assert "t.mlir:4:" in out
    assert "10 against 9" in out


@ENGINES
def test_run_heeds_checks_too(hlorun, tmp_path, engine):
    (tmp_path / "t.mlir").write_text(call("expect_eq", 1.0, 2.0))
    assert "1 against 2" in hlorun("run", "t.mlir", "--engine", engine, status=1).stderr


# Native code has no reducer that holds another, but the folder would never let it see this one.
NESTED_REDUCER = """func.func @main() {
  %x = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.reduce(%x init: %zero) across dimensions = [0]
      : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
    reducer(%a: tensor<i32>, %b: tensor<i32>) {
      %wide = stablehlo.broadcast_in_dim %b, dims = [] : (tensor<i32>) -> tensor<2xi32>
      %sum = stablehlo.reduce(%wide init: %a) applies stablehlo.add across dimensions = [0]
        : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
      stablehlo.return %sum : tensor<i32>
    }
  check.expect_eq_const %0, dense<12> : tensor<i32>
  return
}"""


def test_constants_are_hidden_and_evaluator_steps_listed(check):
    assert "1 of 1 files needed an evaluator step:\n  t.mlir\n" in check(NESTED_REDUCER)
    assert "0 of 1 files needed" in check(NESTED_REDUCER, "--fold-constants")


def test_files_that_cannot_be_checked_fail(hlorun, tmp_path):
    (tmp_path / "good.mlir").write_text(call("expect_eq", 1.0, 1.0))
    (tmp_path / "empty.mlir").write_text("")
    (tmp_path / "args.mlir").write_text(call("eq", 1.0, 1.0).replace("main()", "f(%x: tensor<i1>)"))
    out = hlorun("check", "none.mlir", "empty.mlir", "args.mlir", "good.mlir", status=1).stdout
    assert "none.mlir: No such file" in out
    assert "takes arguments" in out
    assert out.endswith("1 passed, 3 failed\n")


def test_a_file_without_checks_is_pointed_out(check):
    assert "t.mlir: it has no checks" in check("func.func @main() { return }")
