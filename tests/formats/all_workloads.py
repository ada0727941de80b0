"""Each workload gives XLA's results from every format. It is slow: see `make test-formats`."""

import pytest
from exporters import FORMATS, leaves, serialize

from cases import difference
from workloads import WORKLOADS, Draw


@pytest.fixture(scope="module", autouse=True)
def jax_defaults():
    """The workloads choose their own."""


@pytest.fixture(scope="module", params=WORKLOADS)
def workload(request):
    work = WORKLOADS[request.param](Draw())
    files, compiled = serialize(work.fn, *work.args)
    return work, files, leaves(compiled(*work.args))


@pytest.mark.parametrize("kind", FORMATS)
def test_results(run, command, workload, kind):
    work, files, want = workload
    for program in files[kind], command("convert", files[kind]).encode():
        got = run(program, *leaves(work.args))
        for ours, theirs in zip(got, want, strict=True):
            assert difference(ours, theirs, work.rtol, 0) is None
