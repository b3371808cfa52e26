"""16-lane vector types for numba: of float32, and of int32.

LLVM's own vectoriser will not keep a tile of partial sums in registers across a loop over heads,
and that is where the kernels' speed comes from. LLVM splits the lanes to fit any instruction set.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# A definition takes numba's typing context first, and its calls don't; its stubs can't say so.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FAST = ("contract", "reassoc", "nsz")


class _Vector(types.Type):
    def __init__(self, element: str, lowered: Any) -> None:
        super().__init__(f"{element}x{LANES}")
        self.lowered = lowered


_vector, _integers = _Vector("float32", _FLOATS), _Vector("int32", _INTS)
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.lowered))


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


@intrinsic
def zero_sums(_: Any) -> Any:
    """An int32 zero in every lane."""
    return _integers(), lambda *_: _INTS(None)


@intrinsic
def add_pair_products(_: Any, sums: Any, array: Any, index: Any, pair: Any) -> Any:
    """Add a0 * b0 + a1 * b1 to each lane, where every int32 holds a pair of int16.

    `a` is that lane's pair, from a flat index into a contiguous int32 array, and `b` is `pair`.
    On x86, LLVM turns this pattern into one instruction that does twice the work of a float's.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, arguments[1]).data
        address = builder.bitcast(builder.gep(data, [arguments[2]]), _INTS.as_pointer())
        first = builder.insert_element(_INTS(ir.Undefined), arguments[3], ir.IntType(32)(0))
        both = (
            builder.load(address, align=4, typ=_INTS),
            builder.shuffle_vector(first, first, _INTS(None)),
        )
        narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(one, narrow), wide) for one in both))
        even, odd = (
            builder.shuffle_vector(products, products, _INTS([*range(start, 2 * LANES, 2)]))
            for start in (0, 1)
        )
        return builder.add(arguments[0], builder.add(even, odd))

    return _integers(_integers, array, types.intp, types.int32), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line at a flat index. An index past the array's end does no harm."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        address = builder.bitcast(_address(context, builder, *call), ir.IntType(8).as_pointer())
        # To be read, kept in the second-level cache, and data.
        arguments = [address, *map(ir.IntType(32), (0, 2, 1))]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments
        )

    return types.void(array, types.intp), emit


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    """Each int32 lane as a float32."""
    return _vector(_integers), lambda _context, builder, _, args: builder.sitofp(args[0], _FLOATS)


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
