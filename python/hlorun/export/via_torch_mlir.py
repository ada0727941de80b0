"""PyTorch, through torch.export and torch-mlir."""

from typing import Any

from torch_mlir import fx, ir
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from hlorun.export.folder import MLIR_TEXT, Export
from hlorun.export.inputs import Request
from hlorun.export.torch_dialect import to_stablehlo
from hlorun.export.torch_graph import capture


def _mark_donors(module: Any, is_donated: list[bool]) -> None:
    main = next(op for op in module.body.operations if op.attributes["sym_name"].value == "main")
    with module.context:
        donor = {"jax.buffer_donor": ir.BoolAttr.get(True)}
        marks = [ir.DictAttr.get(donor if marked else {}) for marked in is_donated]
        main.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)


def lower(model: Any, request: Request) -> Export:
    graph = capture(model, request, lambda p: p.run_decompositions(get_decomposition_table()))
    module = fx.stateless_fx_import(graph.module, output_type="torch")
    to_stablehlo(module, remedy='try route="torchax"')
    is_donated = [name in graph.donated for name, _ in graph.inputs]
    if any(is_donated):
        _mark_donors(module, is_donated + [False] * len(graph.weights))
    # Text, since the module mixes StableHLO with dialects that have no portable form.
    program = str(module).encode()
    makers = ["torch", "torch_mlir"]
    return Export(MLIR_TEXT, program, graph.inputs, graph.weights, graph.results, makers)
