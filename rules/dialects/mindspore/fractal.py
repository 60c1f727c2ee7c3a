"""FRACTAL_NZ, which stores a matrix `[..., M, N]` in blocks, as `[..., N1, M1, M0, N0]`."""

from __future__ import annotations

from ... import Context, Dim, Shape, Tensor, any_of, ceil_div, divides, equal, findings, minimum
from ...facts.storage import BLOCK

NZ = "FRACTAL_NZ"


def logical_shape(ctx: Context, x: Tensor) -> Shape:
    """The shape that the blocks tile, padding included."""
    if x.rank < 4:
        template = "a {} tensor has rank 4 or more, but {} has rank {}"
        ctx.fail(findings.RANK_MISMATCH, template, NZ, ctx.role(x), x.rank, at=x, hint="give its storage shape")
    *batch, column_blocks, row_blocks, rows, columns = x.shape
    return (*batch, row_blocks * rows, column_blocks * columns)


def storage_axes(rank: int, axes: tuple[int, ...]) -> tuple[int, ...]:
    """Where these axes of a logical shape of this rank lie in storage."""
    spread = {rank - 1: (rank - 2, rank + 1), rank - 2: (rank - 1, rank)}
    return tuple(stored for axis in axes for stored in spread.get(axis, (axis,)))


def block_of(operands: list[Tensor]) -> tuple[int, int]:
    """The rows and columns of these operands' blocks. A reduced or dynamic axis does not tell."""
    rows, columns = (
        next((size for x in operands if x.rank >= 4 and isinstance(size := x.shape[axis], int) and size > 1), BLOCK)
        for axis in (-2, -1)
    )
    return rows, columns


def in_blocks(ctx: Context, x: Tensor, block: tuple[int, int]) -> Tensor:
    """A plain operand, viewed so that it broadcasts with blocked ones. A size of 1 stays 1 in both of its parts."""
    if x.rank <= 2 and x.size == 1:
        return Tensor(x.dtype, (), format=NZ)
    *batch, rows, columns = x.shape if x.rank > 1 else (1, *x.shape)
    parts: list[tuple[Dim, Dim]] = []
    for axis, size, length in ((-2, rows, block[0]), (-1, columns, block[1])):
        fits = any_of(equal(size, 1), divides(length, size))
        template = "cannot broadcast {} with a {} operand: {} is no whole number of blocks of {}"
        if not ctx.require(fits, findings.NOT_DIVISIBLE, template, x.shape, NZ, size, length, at=x.at(axis)):
            size = 1
        parts.append((ceil_div(size, length), minimum(size, length)))
    (row_blocks, block_rows), (column_blocks, block_columns) = parts
    return Tensor(x.dtype, (*batch, column_blocks, row_blocks, block_rows, block_columns), format=NZ)
