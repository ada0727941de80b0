"""What both routes from PyTorch share: torch.export's graph, as a function of tensors alone."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.utils import _pytree as pytree

from hlorun.export.folder import Array, Named
from hlorun.export.inputs import Arguments, Request, Shape
from hlorun.function import Error

_WEIGHT_KINDS = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)
_ASSUMED_LEAST_SIZE = 2  # torch.export traces for 2 and up, and holds the graph to be right for 1


@dataclass(frozen=True)
class Graph:
    module: Any  # takes the inputs, and then the weights
    inputs: list[Named]
    weights: list[Named]
    results: list[Array]
    shapes: dict[str, Shape]
    constraints: list[str]  # on the dynamic sizes, as JAX writes them
    donated: list[str]


def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    name = str(dtype).removeprefix("torch.")
    return np.dtype(getattr(ml_dtypes, name, name))


def _as_array(tensor: Any) -> Array:
    flat = tensor.detach().cpu().resolve_conj().resolve_neg().reshape(-1)
    if not flat.numel():
        return np.empty(tensor.shape, numpy_dtype(tensor.dtype))
    raw: Array = torch.as_strided(flat.contiguous(), flat.shape, (1,)).view(torch.uint8).numpy()
    return raw.view(numpy_dtype(tensor.dtype)).reshape(tensor.shape)


def _copy(tree: Any) -> Any:
    """With tensors for arrays, and with dicts sorted, as hlorun.load flattens them."""
    if type(tree) is dict:
        return {key: _copy(tree[key]) for key in sorted(tree)}
    if type(tree) in (list, tuple):
        return type(tree)(map(_copy, tree))
    if isinstance(tree, np.ndarray):
        return torch.tensor(tree)
    return pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), tree)


def _leaves(given: Arguments, values: list[Any]) -> dict[str, Any]:
    return {
        root + pytree.keystr(path): leaf
        for root, tree in zip(given.values, values, strict=True)
        for path, leaf in pytree.tree_leaves_with_path(tree)
    }


def _tensors(leaves: Mapping[str, Any]) -> dict[str, Any]:
    return {name: leaf for name, leaf in leaves.items() if isinstance(leaf, torch.Tensor)}


def _trace(model: Any, given: Arguments, shapes: Mapping[str, Shape]) -> Any:
    values = _copy(list(given.values.values()))
    collection = torch.export.ShapesCollection()
    for name, tensor in _tensors(_leaves(given, values)).items():
        axes = [axis for axis, size in enumerate(shapes[name]) if isinstance(size, str)]
        if any(tensor.shape[axis] < _ASSUMED_LEAST_SIZE for axis in axes):
            raise Error(
                f"PyTorch fixes sizes of 0 and 1: give {name} a larger sample where dynamic"
            )
        if axes:
            collection[tensor] = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
    with torch.no_grad():
        dynamic = collection if len(collection) else None
        return torch.export.export(model, *given.split(values), dynamic_shapes=dynamic)


def _take_weights(program: Any, nodes: list[Any]) -> dict[Any, Named]:
    """Those that the graph uses, and each tied one once."""
    state = {**program.state_dict, **program.constants}
    first_nodes: dict[Any, Any] = {}
    weights = {}
    for node, spec in zip(nodes, program.graph_signature.input_specs, strict=True):
        if spec.kind in _WEIGHT_KINDS and node.users:
            tensor = state[spec.target]
            memory = tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype
            if first_nodes.setdefault(memory, node) is node:
                weights[node] = spec.target, _as_array(tensor)
            else:
                node.replace_all_uses_with(first_nodes[memory])
        elif spec.kind not in (*_WEIGHT_KINDS, InputKind.USER_INPUT):
            raise Error(f"the model holds {spec.arg.name}, which is no tensor ({spec.kind.name})")
    return weights


def _take_results(program: Any) -> list[str]:
    """Leaves the model's tensors, then the changed inputs. Names the nodes of those inputs."""
    output = program.graph.output_node()
    own, changed = [], {}
    for value, spec in zip(output.args[0], program.graph_signature.output_specs, strict=True):
        if spec.kind == OutputKind.USER_INPUT_MUTATION:
            changed[spec.target] = value
        elif spec.kind != OutputKind.USER_OUTPUT:
            raise Error(
                f"the model changes its own {spec.target}: call model.eval(), "
                "or make that state an input"
            )
        elif isinstance(value, torch.fx.Node) and isinstance(value.meta["val"], torch.Tensor):
            own.append(value)
    output.args = ((*own, *changed.values()),)
    return list(changed)


def _name_sizes(
    program: Any, inputs: Mapping[str, Any], wanted: Mapping[str, Shape]
) -> tuple[dict[str, Shape], list[str]]:
    """The traced shapes and the bounds on them, with the caller's names for PyTorch's symbols."""
    traced = {name: list(map(str, node.meta["val"].shape)) for name, node in inputs.items()}
    names: dict[str, str] = {}
    for name, sizes in traced.items():
        for symbol, size in zip(sizes, wanted[name], strict=True):
            if isinstance(size, str) and symbol.isidentifier():
                names.setdefault(symbol, size)

    def rename(expression: str) -> str:
        return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), expression)

    used = {word for sizes in traced.values() for word in re.findall(r"\w+", " ".join(sizes))}
    constraints = []
    for symbol, bounds in program.range_constraints.items():
        if str(symbol) in used and bounds.lower > _ASSUMED_LEAST_SIZE:
            constraints.append(rename(f"{symbol} >= {bounds.lower}"))
        if str(symbol) in used and bounds.upper < 2**31:
            constraints.append(rename(f"{symbol} <= {bounds.upper}"))
    return {name: tuple(map(rename, sizes)) for name, sizes in traced.items()}, constraints


def _keep_placeholders(module: Any, kept: list[Any]) -> None:
    graph = module.graph
    for node in graph.find_nodes(op="placeholder"):
        if node not in kept:
            graph.erase_node(node)
    for node in reversed(kept):
        if (first := next(iter(graph.nodes))) is not node:
            first.prepend(node)
    graph.set_codegen(torch.fx.graph.CodeGen())
    module.recompile()


def capture(model: Any, request: Request, decompose: Callable[[Any], Any]) -> Graph:
    is_program = isinstance(model, torch.export.ExportedProgram)
    if not is_program and not isinstance(model, torch.nn.Module):
        raise Error(f"the model is a {type(model).__name__}: give a torch.nn.Module")
    module = model.module() if is_program else model
    given = request.arguments_of(module.forward)
    values = _copy(list(given.values.values()))
    leaves = _leaves(given, values)
    tensors = _tensors(leaves)
    wanted = request.shapes(tensors)
    program = decompose(model if is_program else _trace(model, given, wanted))

    nodes = [node for node in program.graph.nodes if node.op == "placeholder"]
    specs = zip(nodes, program.graph_signature.input_specs, strict=True)
    user_nodes = [node for node, spec in specs if spec.kind == InputKind.USER_INPUT]
    if len(user_nodes) != len(leaves):
        raise Error(f"the program takes {len(user_nodes)} inputs, but got {list(leaves)}")
    names = {node.name: name for node, name in zip(user_nodes, leaves, strict=True)}
    input_nodes = {names[node.name]: node for node in user_nodes if names[node.name] in tensors}
    changed = [names[node_name] for node_name in _take_results(program)]
    weights = _take_weights(program, nodes)
    shapes, constraints = _name_sizes(program, input_nodes, wanted)
    _keep_placeholders(program.graph_module, [*input_nodes.values(), *weights])

    inputs = [(name, _as_array(tensor.clone())) for name, tensor in tensors.items()]
    with torch.no_grad():
        returned = pytree.tree_leaves(given.call(module, values))
    expected = [leaf for leaf in returned if isinstance(leaf, torch.Tensor)]
    results = list(map(_as_array, expected + [tensors[name] for name in changed]))
    donated = request.donated(list(tensors)) + changed
    named_weights = list(weights.values())
    return Graph(program.graph_module, inputs, named_weights, results, shapes, constraints, donated)
