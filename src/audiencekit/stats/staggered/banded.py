"""Symmetric banded systems, built from overlapping square windows and solved in time linear in their size."""

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray


class Band:
    """The shape of a matrix that is a diagonal plus one `width` × `width` window at each of `starts`.

    Cut into blocks of `width`, such a matrix is block tridiagonal. Each row is stored as its part of the
    block to the left followed by its part of the diagonal block. The first axis of every array runs over
    `systems` separate matrices of this shape.
    """

    def __init__(self, starts: IntArray, width: int, systems: int) -> None:
        self.width = width
        self.systems = systems
        self.blocks = int(starts.max()) // width + 2
        self.size = self.blocks * width
        self.positions: IntArray = starts[:, None] + np.arange(width)

        row, column = self.positions[:, :, None], self.positions[:, None, :]
        stored = column // width <= row // width
        self._window = np.where(stored, self._place(row, column), self._place(column, row))
        self._diagonal = self._place(np.arange(self.size), np.arange(self.size))
        self._entries = self.size * 2 * width
        system = np.arange(systems)[:, None]
        # Entries right of the diagonal block are added into one spare place at the end.
        self._matrix_targets = (
            system * (self._entries + 1) + np.where(stored, self._window, self._entries).ravel()
        ).ravel()
        self._vector_targets = (system * self.size + self.positions.ravel()).ravel()
        self._column_targets: dict[int, IntArray] = {}

    def _place(self, row: IntArray, column: IntArray) -> IntArray:
        return row * 2 * self.width + column - (row // self.width - 1) * self.width

    def matrix(self, windows: FloatArray, diagonal: FloatArray) -> FloatArray:
        sums = np.bincount(self._matrix_targets, windows.ravel(), self.systems * (self._entries + 1))
        entries = np.asarray(sums, float).reshape(self.systems, -1)[:, :-1]
        entries[:, self._diagonal] += diagonal
        return entries

    def columns(self, pieces: FloatArray) -> FloatArray:
        """For each column on the last axis, the sum of one piece for each window, laid at that window's positions."""
        count = pieces.shape[-1]
        if count not in self._column_targets:
            self._column_targets[count] = (self._vector_targets[:, None] * count + np.arange(count)).ravel()
        sums = np.bincount(self._column_targets[count], pieces.ravel(), self.systems * self.size * count)
        return np.asarray(sums, float).reshape(self.systems, self.size, count)

    def windows(self, matrix: FloatArray) -> FloatArray:
        return matrix.take(self._window, axis=1)

    def diagonal(self, matrix: FloatArray) -> FloatArray:
        return matrix.take(self._diagonal, axis=1)

    def solve(self, matrix: FloatArray, sides: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The solution for each column of `sides`, and the part of the inverse that lies within the band."""
        width = self.width
        inverse = matrix.reshape(self.systems, self.blocks, width, 2 * width).swapaxes(0, 1).copy()
        solution = sides.reshape(self.systems, self.blocks, width, -1).swapaxes(0, 1).copy()
        left, middle = inverse[..., :width], inverse[..., width:]

        # Block LDLᵀ in place: `left` becomes L and `middle` becomes D⁻¹.
        middle[0] = np.linalg.inv(middle[0])
        for block in range(1, self.blocks):
            factor = left[block] @ middle[block - 1]
            middle[block] = np.linalg.inv(middle[block] - factor @ left[block].mT)
            solution[block] -= factor @ solution[block - 1]
            left[block] = factor

        # Back substitution, with Takahashi's recursion for the inverse.
        solution = middle @ solution
        for block in range(self.blocks - 1, 0, -1):
            solution[block - 1] -= left[block].mT @ solution[block]
            below = middle[block] @ left[block]
            middle[block - 1] += left[block].mT @ below
            left[block] = -below
        return solution.swapaxes(0, 1).reshape(sides.shape), inverse.swapaxes(0, 1).reshape(self.systems, -1)
