"""A 16-lane float32 vector for numba.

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
