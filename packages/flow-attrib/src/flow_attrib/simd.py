"""A 16-lane float32 vector for numba, and products of 16-bit integers that give such vectors.

LLVM's own vectoriser will not keep a tile of partial sums in registers across a loop over heads,
and that is where the kernels' speed comes from. LLVM splits the lanes to fit any instruction set.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

# A definition takes numba's typing context first, and its calls don't; its stubs can't say so.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

LANES = 16
# Of the processor that numba compiles for, which its settings may make another than this one.
HAS_VNNI = "+avx512vnni" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FAST = ("contract", "reassoc", "nsz")


class _Vector(types.Type):
    pass


_vector = _Vector(f"float32x{LANES}")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=_FAST)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """LANES numbers from a flat index into a contiguous float32 array, with no bounds check."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4, typ=_FLOATS)

    return _vector(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _vector), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTS(None))

    return _vector(types.float32), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        zero = ir.FloatType()(0)
        return _call(builder, "llvm.vector.reduce.fadd", zero.type, zero, arguments[0])

    return types.float32(_vector), emit


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    """Each lane's absolute value."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.fabs", _FLOATS, arguments[0])

    return _vector(_vector), emit


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """Each lane's maximum."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _vector(_vector, _vector), emit


@intrinsic
def exp2(_: Any, lanes: Any) -> Any:
    """2 to the power of each lane, from -126 to 127, to float32's precision."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        whole = _call(builder, "llvm.rint", _FLOATS, arguments[0])
        rest, series = builder.fsub(arguments[0], whole), _FLOATS([0.0] * LANES)
        for n in reversed(range(7)):
            term = _FLOATS([math.log(2) ** n / math.factorial(n)] * LANES)
            series = _call(builder, "llvm.fmuladd", _FLOATS, series, rest, term)
        # The whole part goes straight into a float's exponent bits.
        biased = builder.add(builder.fptosi(whole, _INTS), _INTS([127] * LANES))
        power = builder.bitcast(builder.shl(biased, _INTS([23] * LANES)), _FLOATS)
        return builder.fmul(series, power)

    return _vector(_vector), emit


def pair_dots(height: int, abreast: int) -> Callable[..., Any]:
    """A kernel that multiplies `height` rows by `abreast` panels. Every int32 holds two int16.

    Call it as (panels, size, x, i, first, end, ahead, stride). `panels` is [panel, pair, lane] with
    `size` numbers in a panel, and `x` is [row, pair]. It gives the sums over the pairs from `first`
    to `end`, as floats, by panel and then by row from `i` on. Each step also prefetches the memory
    at `ahead` in each panel, which moves on by `stride`. Prefetching past the end does no harm.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        panels, size, x, i, first, end, ahead, stride = arguments
        panels = context.make_array(signature.args[0])(context, builder, panels).data
        x, number = context.make_array(signature.args[2])(context, builder, x), size.type
        width = builder.extract_value(x.shape, 1)
        rows = [builder.mul(builder.add(i, number(n)), width) for n in range(height)]
        starts = [builder.gep(panels, [builder.mul(size, number(p))]) for p in range(abreast)]
        sums = [cgutils.alloca_once_value(builder, _INTS(None)) for _ in product(starts, rows)]
        with cgutils.for_range(builder, end, start=first) as loop:
            k, weights = loop.index, []
            for start in starts:
                _prefetch(builder, builder.gep(start, [builder.add(ahead, builder.mul(k, stride))]))
                at = builder.gep(start, [builder.mul(k, number(LANES))])
                weights.append(builder.load(builder.bitcast(at, _INTS.as_pointer()), align=4))
            for n, row in enumerate(rows):
                pair = builder.load(builder.gep(x.data, [builder.add(row, k)]))
                for lanes, own in zip(weights, sums[n::height], strict=True):
                    builder.store(_add_pair_products(builder, builder.load(own), lanes, pair), own)
        floats = [builder.sitofp(builder.load(one), _FLOATS) for one in sums]
        return context.make_tuple(builder, signature.return_type, floats)

    @intrinsic
    def kernel(
        _: Any, panels: Any, size: Any, x: Any, i: Any, first: Any, end: Any, ahead: Any, step: Any
    ) -> Any:
        result = types.UniTuple(_vector, height * abreast)
        return result(panels, types.intp, x, *[types.intp] * 5), emit

    return kernel


def _add_pair_products(builder: Any, sums: Any, lanes: Any, pair: Any) -> Any:
    """Add a0 * b0 + a1 * b1 to each lane."""
    first = builder.insert_element(_INTS(ir.Undefined), pair, ir.IntType(32)(0))
    both = lanes, builder.shuffle_vector(first, first, _INTS(None))
    if HAS_VNNI:
        # No sum saturates. But LLVM would split the plain instruction in two, at half the speed.
        kind, name = ir.FunctionType(_INTS, [_INTS] * 3), "llvm.x86.avx512.vpdpwssds.512"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [sums, *both])
    # On x86, LLVM turns this pattern into one instruction.
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(one, narrow), wide) for one in both))
    even, odd = (
        builder.shuffle_vector(products, products, _INTS([*range(start, 2 * LANES, 2)]))
        for start in (0, 1)
    )
    return builder.add(sums, builder.add(even, odd))


def _prefetch(builder: Any, address: Any) -> None:
    # To be read, kept in the second-level cache, and data.
    line = builder.bitcast(address, ir.IntType(8).as_pointer())
    arguments = [line, *map(ir.IntType(32), (0, 2, 1))]
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments
    )


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            # Fusing a multiply and an add is allowed; reordering the subtractions is not.
            return getattr(builder, instruction)(*arguments, flags=("contract",))

        return _vector(_vector, _vector), emit

    overload(operation)(
        lambda a, b: (lambda a, b: apply(a, b)) if a == b == _vector else None,
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
