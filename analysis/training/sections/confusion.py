"""Confusion matrices side by side."""

import numpy as np

from ...pages.figures import INK, Picture, styled, subplots


@styled()
def confusion_picture(matrices: dict[str, dict[str, dict[str, int]]]) -> Picture:
    """`matrices` maps a title to counts by label and then by answer."""
    side = max(2.9, 0.9 + 0.52 * max(map(len, matrices.values())))
    columns = min(len(matrices), max(1, int(9.5 / side)))
    rows = -(-len(matrices) // columns)
    figure, grid = subplots(rows, columns, size=(side * columns, side * rows * 0.92), squeeze=False)
    for spare in grid.flat[len(matrices) :]:
        spare.remove()
    for axes, (title, matrix) in zip(grid.flat, matrices.items(), strict=False):
        answers = list(next(iter(matrix.values())))
        counts = np.array([list(row.values()) for row in matrix.values()])
        shares = counts / counts.sum(axis=1, keepdims=True)
        # The root makes a few errors visible beside many hits.
        axes.pcolormesh(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.15)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.45 else INK
            axes.text(column + 0.5, row + 0.5, counts[row, column], ha="center", va="center", color=colour)
        slant = {"rotation": 35, "ha": "right"} if max(map(len, answers)) > 7 else {}
        axes.set_xticks(np.arange(len(answers)) + 0.5, [name[:20] for name in answers], size=8.5, **slant)
        axes.set_yticks(np.arange(len(matrix)) + 0.5, [name[:20] for name in matrix], size=8.5)
        axes.set(title=title, xlabel="answer", ylabel="label", ylim=(len(matrix), 0))
        axes.grid(False)
    return Picture.of(figure, "Held-out rows by label and answer. Everything off the diagonal is an error.")
