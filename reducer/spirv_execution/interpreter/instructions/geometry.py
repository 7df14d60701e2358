"""Vectors and matrices. A matrix is the list of its scalars, column by column."""

import math
from functools import reduce

import numpy as np

from spirv_execution.interpreter.instructions.elementary import inverse_sqrt, sqrt
from spirv_execution.interpreter.instructions.logic import select
from spirv_execution.interpreter.instructions.table import formula, vectors
from spirv_execution.interpreter.lanes import Value, unknown_where, worse
from spirv_execution.interpreter.machine import Site
from spirv_execution.interpreter.precision import Real, dot, maximum
from spirv_execution.interpreter.rules import Rule
from spirv_ir import Op

Vector = list[Real]

vectors(Op.Dot)(lambda x, y: [dot(x, y)])
vectors(Op.OuterProduct)(lambda column, row: [x * y for y in row for x in column])


@vectors(Op.MatrixTimesVector)
def matrix_times_vector(matrix: Vector, vector: Vector) -> Vector:
    rows = len(matrix) // len(vector)
    return [dot(matrix[row::rows], vector) for row in range(rows)]


@vectors(Op.VectorTimesMatrix)
def vector_times_matrix(vector: Vector, matrix: Vector) -> Vector:
    return [dot(vector, column) for column in _columns(matrix, len(vector))]


@formula(Op.MatrixTimesMatrix)
def matrix_times_matrix(site: Site, matrix: Vector, right: Vector) -> Vector:
    columns = _columns(right, len(right) // site.type.length)
    return [scalar for column in columns for scalar in matrix_times_vector(matrix, column)]


@vectors("Length")
def length(x: Vector) -> Vector:
    squared = dot(x, x)
    result = sqrt(squared)
    # A sum of squares is not negative, even where its bounds reach below zero.
    near_zero = 2 * np.sqrt(squared.high) + squared.precision.tiny
    result.error = np.where(squared.low <= 0, near_zero, result.error)
    return [result]


@vectors("Distance")
def distance(x: Vector, y: Vector) -> Vector:
    return length([a - b for a, b in zip(x, y, strict=True)])


@vectors("Cross")
def cross(x: Vector, y: Vector) -> Vector:
    return [x[i] * y[j] - y[i] * x[j] for i, j in ((1, 2), (2, 0), (0, 1))]


@vectors("Normalize")
def normalize(x: Vector) -> Vector:
    scale = inverse_sqrt(dot(x, x))
    return [component * scale for component in x]


@vectors("FaceForward")
def face_forward(normal: Vector, incident: Vector, reference: Vector) -> Value:
    faces = dot(reference, incident).compare(np.less, 0)
    return [select(faces, component, -component) for component in normal]


@vectors("Reflect")
def reflect(incident: Vector, normal: Vector) -> Vector:
    scale = 2 * dot(normal, incident)
    return [i - scale * n for i, n in zip(incident, normal, strict=True)]


@vectors("Refract")
def refract(incident: Vector, normal: Vector, ratio: Vector) -> Value:
    (eta,) = ratio
    cosine = dot(normal, incident)
    k = 1 - eta * eta * (1 - cosine * cosine)
    scale = eta * cosine + sqrt(maximum(k, k.constant(0)))
    reflects = k.compare(np.less, 0)
    refracted = (eta * i - scale * n for i, n in zip(incident, normal, strict=True))
    return [select(reflects, k.constant(0), component) for component in refracted]


@vectors("Determinant")
def determinant(matrix: Vector) -> Vector:
    """By cofactors. Vulkan leaves the precision open, so other methods get the same bounds."""
    if len(matrix) == 1:
        return matrix
    terms = (matrix[row] * _cofactor(matrix, 0, row) for row in range(math.isqrt(len(matrix))))
    return [reduce(Real.__add__, terms)]


@formula("MatrixInverse")
def inverse(site: Site, matrix: Vector) -> Value:
    """It is undefined for a "nearly singular" matrix too, which leaves a doubt and no rule."""
    side, (divisor,) = range(site.type.length), determinant(matrix)
    singular = site.undefined(Rule.DOMAIN, abs(divisor).high == 0, divisor.taint)
    half_the_bits = divisor.expanded().magnitude * np.sqrt(divisor.precision.epsilon)
    singular = worse(singular, unknown_where(np.abs(divisor.data) < half_the_bits))
    return [(_cofactor(matrix, r, c) / divisor).tainted(singular) for c in side for r in side]


def _cofactor(matrix: Vector, column: int, row: int) -> Real:
    side = math.isqrt(len(matrix))
    minor = [x for at, x in enumerate(matrix) if at // side != column and at % side != row]
    (result,) = determinant(minor)
    return -result if (column + row) % 2 else result


def _columns(matrix: Vector, rows: int) -> list[Vector]:
    return [matrix[at : at + rows] for at in range(0, len(matrix), rows)]
