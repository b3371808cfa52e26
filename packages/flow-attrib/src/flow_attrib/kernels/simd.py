"""A 16-lane float32 vector type for numba.

LLVM's own vectoriser will not keep a tile of partial sums in registers across a loop over heads,
and that is where the kernel's speed comes from. LLVM splits the lanes to fit any instruction set.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_FAST = ("contract", "reassoc", "nsz")


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


_vector = _Vector()
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=_FAST)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index : index + LANES] of a flat float32 array, with no bounds check."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())
        return builder.load(address, align=4, typ=_FLOATS)

    return _vector(array, types.intp), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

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
