"""Programs of any depth or size. Unless they say otherwise, each takes and gives one i32."""

S = "tensor<i32>"


def function(body, name="main", argument=S, result=S):
    return f"func.func @{name}(%x: {argument}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n"


def constant(name, value, type=S):
    return f"%{name} = stablehlo.constant dense<{value}> : {type}\n"


def add(result, a, b, type=S):
    return f"%{result} = stablehlo.add %{a}, %{b} : {type}\n"


def total(result, operand, type, axes="0", op="add", scalar=S):
    return constant(f"{result}_0", 0, scalar) + (
        f"%{result} = stablehlo.reduce(%{operand} init: %{result}_0) applies stablehlo.{op} "
        f"across dimensions = [{axes}] : ({type}, {scalar}) -> {scalar}\n"
    )


def call(result, name, operand):
    return f"%{result} = func.call @{name}(%{operand}) : ({S}) -> {S}\n"


def call_tree(depth, width=1, leaf=None):
    """Each function calls the next one `width` times. By default the last one doubles."""
    text = ""
    for level in range(depth):
        names = ["x", *(f"v{i}" for i in range(1, width)), "r"]
        body = "".join(call(names[i + 1], f"f{level + 1}", names[i]) for i in range(width))
        text += function(body, f"f{level}" if level else "main")
    return text + function(leaf or add("r", "x", "x"), f"f{depth}")


# Each opens a region with the argument %a@, from %x@. The region gives %r#, and the op %r@.
REGIONS = {
    "case": (
        '%r@ = "stablehlo.case"(%x) ({\n%a@ = stablehlo.abs %x@ : T\n',
        "stablehlo.return %r# : T }, { stablehlo.return %x : T }) : (T) -> T\n",
    ),
    "while": (
        "%r@ = stablehlo.while(%a@ = %x@) : T cond {\n"
        "%c = stablehlo.compare LT, %a@, %one : (T, T) -> tensor<i1>\n"
        "stablehlo.return %c : tensor<i1> } do {\n",
        "stablehlo.return %r# : T }\n",
    ),
    "reduce": (
        "%v@ = stablehlo.reshape %x@ : (T) -> tensor<1xi32>\n"
        '%r@ = "stablehlo.reduce"(%v@, %x) ({ ^bb0(%b@: T, %c@: T):\n'
        "%a@ = stablehlo.add %b@, %c@ : T\n",
        "stablehlo.return %r# : T }) {dimensions = array<i64: 0>} : (tensor<1xi32>, T) -> T\n",
    ),
}


def nested_regions(kind, depth):
    """Gives 1 for 0."""

    def at(text, level):
        text = text.replace("%x@", f"%a{level - 1}" if level else "%x").replace("LT", "\0")
        text = text.replace("%r@", "%r@" if level else "%r").replace("T", S).replace("\0", "LT")
        return text.replace("@", str(level)).replace("#", str(level + 1))

    opening, closing = REGIONS[kind]
    return function(
        constant("one", 1)
        + "".join(at(opening, level) for level in range(depth))
        + add(f"r{depth}", f"a{depth - 1}", "one")
        + "".join(at(closing, level) for level in reversed(range(depth)))
    )


def nested_hlo_calls(depth):
    text = "HloModule m\nf0 { x = s32[] parameter(0)\n ROOT r = s32[] add(x, x) }\n"
    for level in range(1, depth + 1):
        text += f"{'ENTRY ' * (level == depth)}f{level} {{ x = s32[] parameter(0)\n"
        text += f" ROOT r = s32[] call(x), to_apply=f{level - 1} }}\n"
    return text


def of_rank(rank):
    """Gives 8 x: it adds two views of a tensor of four elements, and sums."""
    type = f"tensor<2x{'1x' * (rank - 2)}2xi32>"
    axes = list(range(rank))
    return function(
        f"%a = stablehlo.broadcast_in_dim %x, dims = [] : ({S}) -> {type}\n"
        f"%b = stablehlo.transpose %a, dims = {axes[::-1]} : ({type}) -> {type}\n"
        + add("c", "a", "b", type)
        + total("r", "c", type, str(axes)[1:-1])
    )


def chain(length, op, type):
    """Applies `op`, a text with {0} for its operand, `length` times to a broadcast."""
    steps = "".join(f"%v{i + 1} = {op.format(f'%v{i}', type)}\n" for i in range(length))
    return function(
        f"%v0 = stablehlo.broadcast_in_dim %x, dims = [] : ({S}) -> {type}\n{steps}"
        + total("r", f"v{length}", type, "0, 1")
    )
