"""Which rows the commands ask about, and what they say of the answers."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import counted
from ..io.domains import Domains
from ..io.labels import Labels
from .predictions import predictions
from .scores import Score


def choose_questions(
    model: Any, domains: Domains, count: int, random: bool
) -> tuple[np.ndarray, pd.DataFrame]:
    """Positions of target rows without an answer, and their predictions."""
    if random:
        order = np.random.default_rng(0).permutation(domains.X_target.shape[0])
        rows = (order if domains.answers is None else order[~domains.answers.rows[order]])[:count]
    else:
        rows = model.suggest(count)
    predicted = predictions(model, domains.X_target[rows], domains.label_names, **domains.of_target(rows))
    return rows, predicted.drop(columns="confidence", errors="ignore")


def keep_answers(predicted: pd.DataFrame, answers: Labels, is_regression: bool) -> None:
    """Give every answered row its answer. A model cannot, where another row has the very same cells."""
    if is_regression:
        values = answers.values.reshape(len(answers.values), -1)  # and their ranges have no width
        predicted[predicted.columns] = predicted.astype(float)
        predicted.loc[answers.rows] = np.tile(values, predicted.shape[1] // values.shape[1])
        return
    predicted.loc[answers.rows, "prediction"] = answers.values
    names = np.char.add("probability_", answers.values.astype(str))
    for column in predicted.columns[1:]:
        predicted.loc[answers.rows, column] = 1.0 * ((names == column) | (column == "confidence"))


def describe_answers(
    before: pd.DataFrame, after: pd.DataFrame, answers: Labels, classes: np.ndarray | None
) -> tuple[dict[str, Any], str]:
    """What the answers showed and changed, for scripts and for people."""
    score = Score.of(before, answers, classes)
    summary: dict[str, Any] = {"answers": score.rows}
    learnt = f"Learnt from {counted(score.rows, 'answer')}"
    if classes is None:
        error = summary["error_on_answers"] = score.absolute_error / score.rows
        change = summary["mean_change_by_answers"] = float(
            np.mean(np.abs(after[before.columns].to_numpy() - before.to_numpy()))
        )
        moved = f"They moved the predictions by {change:.4g}."
        return summary, f"{learnt}, which were missed by {error:.4g} on average. {moved}"
    changed = int(np.sum(before["prediction"].to_numpy() != after["prediction"].to_numpy()))
    summary |= {"answers_as_predicted": score.correct, "changed_by_answers": changed}
    share = f"{counted(changed, 'label')} ({changed / len(after):.0%})"
    return (
        summary,
        f"{learnt}, of which {score.correct:,} confirmed the first prediction. They changed {share}.",
    )
