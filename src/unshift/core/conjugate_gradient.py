"""Conjugate gradient on the Grassmann manifold, with a line search along the geodesic."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from .backend import Array
from .grassmann import Geodesic, to_tangent
from .progress import track

# Maps a point to the value there and the matrix of ordinary partial derivatives.
Objective: TypeAlias = Callable[[Array], tuple[float, Array]]

# The largest turn that a step tries, in radians, and the share of the promised decrease that it must give.
_LARGEST_TURN, _SUFFICIENT, _TRIALS = 0.3, 1e-4, 12


class Minimum(NamedTuple):
    point: Array
    history: list[float]  # the value at the start and after each iteration


def _inner(a: Array, b: Array) -> float:
    return float((a * b).sum())


def _line_search(
    objective: Objective, path: Geodesic, value: float, slope: float, time: float
) -> tuple[float, Array, float, Array] | None:
    """A time that lowers the value enough, with the point, value and derivatives there; None if none does."""
    for _ in range(_TRIALS):
        if value + _SUFFICIENT * slope * time == value:  # the gain would be lost in rounding
            break
        point = path.at(time)
        reached, derivatives = objective(point)
        if reached < value + _SUFFICIENT * slope * time:
            return time, point, reached, derivatives
        # Back to the lowest point of the parabola that fits, but at least a tenth of the way.
        time *= max(0.1, 0.5 * slope * time / (slope * time + value - reached))
    return None


def minimise(objective: Objective, point: Array, max_iter: int, tol: float = 0.0) -> Minimum:
    """Polak–Ribière+ steps from `point`, until one gains at most `tol` times all that has been gained."""
    value, derivatives = objective(point)
    gradient = to_tangent(point, derivatives)
    direction, history, gain = -gradient, [value], float("inf")
    for _ in track(range(max_iter), "Matching distributions"):
        if _inner(gradient, direction) >= 0:
            direction = -gradient
        slope, step = _inner(gradient, direction), None
        if _inner(gradient, gradient) > 1e-20 * _inner(derivatives, derivatives):
            path = Geodesic(point, direction)
            # The first try would gain as much as the last step did, were the objective a parabola.
            step = _line_search(
                objective, path, value, slope, min(_LARGEST_TURN / path.speed, 2 * gain / -slope)
            )
        if step is None:
            return Minimum(point, [*history, value])
        time, point, value, derivatives = step
        gain, last, gradient = history[-1] - value, gradient, to_tangent(point, derivatives)
        history.append(value)
        if gain <= tol * (history[0] - value):
            break
        momentum = max(_inner(gradient, gradient - path.transport(last, time)) / _inner(last, last), 0)
        direction = to_tangent(point, momentum * path.transport(direction, time) - gradient)
    return Minimum(point, history)
