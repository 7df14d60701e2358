"""Vector and matrix operations, spelled out on scalars.

Each extracts members in the order, and as often, as spirv-fuzz does: that decides the ids.
"""

from collections.abc import Callable, Iterable

from spirv_ir import Module, Op
from spirv_ir.analysis.types import member_count, scalar_type
from spirv_transformations.common.sketch import Sketch


class Expansion:
    """Expands one operation into simpler ones. The last of them gives its result."""

    def __init__(self, module: Module, sketch: Sketch, result_type: int) -> None:
        self._module = module
        self._sketch = sketch
        self._result_type = result_type
        result = module[result_type]
        self._column_type = result.operands[0] if result.opcode == Op.TypeMatrix else result_type
        self._float_type = scalar_type(module, self._column_type)

    def transpose(self, matrix: int) -> None:
        columns = [
            self._vector(self._at(self._column(matrix, j), i) for j in self._indices(matrix))
            for i in self._rows(matrix)
        ]
        self._matrix(columns)

    def vector_times_scalar(self, vector: int, scalar: int) -> None:
        self._scaled(vector, scalar)

    def matrix_times_scalar(self, matrix: int, scalar: int) -> None:
        self._matrix(self._scaled(self._column(matrix, i), scalar) for i in self._indices(matrix))

    def vector_times_matrix(self, vector: int, matrix: int) -> None:
        factors = [self._at(vector, i) for i in self._indices(vector)]
        columns = (self._column(matrix, i) for i in self._indices(matrix))
        self._vector(
            self._sum((factor, self._at(column, j)) for j, factor in enumerate(factors))
            for column in columns
        )

    def matrix_times_vector(self, matrix: int, vector: int) -> None:
        columns = [self._column(matrix, j) for j in self._indices(matrix)]
        factors = [self._at(vector, j) for j in self._indices(vector)]
        self._vector(
            self._sum((self._at(column, i), factors[j]) for j, column in enumerate(columns))
            for i in self._rows(matrix)
        )

    def matrix_times_matrix(self, left: int, right: int) -> None:
        def entry(row: int, column: int) -> int:
            return self._sum(
                (self._at(self._column(left, k), row), self._at(column, k))
                for k in self._indices(left)
            )

        columns = (self._column(right, i) for i in self._indices(right))
        self._matrix(
            self._vector(entry(row, column) for row in self._rows(left)) for column in columns
        )

    def outer_product(self, left: int, right: int) -> None:
        factors = (self._at(right, i) for i in self._indices(right))
        self._matrix(
            self._vector(self._product(factor, self._at(left, j)) for j in self._indices(left))
            for factor in factors
        )

    def dot(self, left: int, right: int) -> None:
        self._sum((self._at(left, i), self._at(right, i)) for i in self._indices(left))

    def _indices(self, composite: int) -> range:
        return range(member_count(self._module, self._module[composite].type_id))

    def _rows(self, matrix: int) -> range:
        return range(member_count(self._module, self._module.type_of(matrix).operands[0]))

    def _column(self, matrix: int, index: int) -> int:
        column_type = self._module.type_of(matrix).operands[0]
        return self._sketch.add(Op.CompositeExtract, column_type, matrix, index)

    def _at(self, vector: int, index: int) -> int:
        return self._sketch.add(Op.CompositeExtract, self._float_type, vector, index)

    def _product(self, left: int, right: int) -> int:
        return self._sketch.add(Op.FMul, self._float_type, left, right)

    def _sum(self, factor_pairs: Iterable[tuple[int, int]]) -> int:
        products = [self._product(*pair) for pair in factor_pairs]
        return self._sketch.fold(Op.FAdd, self._float_type, products)

    def _scaled(self, vector: int, scalar: int) -> int:
        indices = range(member_count(self._module, self._column_type))
        return self._vector(self._product(self._at(vector, i), scalar) for i in indices)

    def _vector(self, components: Iterable[int]) -> int:
        return self._sketch.add(Op.CompositeConstruct, self._column_type, *components)

    def _matrix(self, columns: Iterable[int]) -> int:
        return self._sketch.add(Op.CompositeConstruct, self._result_type, *columns)


EXPANSIONS: dict[int, Callable[..., None]] = {
    Op.Transpose: Expansion.transpose,
    Op.VectorTimesScalar: Expansion.vector_times_scalar,
    Op.MatrixTimesScalar: Expansion.matrix_times_scalar,
    Op.VectorTimesMatrix: Expansion.vector_times_matrix,
    Op.MatrixTimesVector: Expansion.matrix_times_vector,
    Op.MatrixTimesMatrix: Expansion.matrix_times_matrix,
    Op.OuterProduct: Expansion.outer_product,
    Op.Dot: Expansion.dot,
}
