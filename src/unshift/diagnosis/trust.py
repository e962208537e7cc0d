"""The verdict in a word."""

from typing import Any

from .findings import Trust

# The least that an accuracy's range may start at: not to be unreliable, and to be used.
POOR_ACCURACY, GOOD_ACCURACY = 0.5, 0.8
# A model that is to be used must also be expected to have this balanced accuracy.
GOOD_BALANCE = 0.7
# The most that an error's range may end at, over that of always giving the mean: to be used, and not
# unreliable.
GOOD_ERROR, POOR_ERROR = 0.6, 1
MANY_UNFAMILIAR = 0.1
# With this many scored rows, what was measured counts for more than how unfamiliar the others look.
MEASURED_ROWS = 30


def trust(found: Any) -> Trust:
    """For findings or an assessment. The whole is no better than "check" if a batch is unreliable."""
    if found.accuracy is not None:
        is_poor = found.accuracy.low < POOR_ACCURACY
        is_good = found.accuracy.low >= GOOD_ACCURACY and found.accuracy.balanced >= GOOD_BALANCE
    elif found.error is not None:
        is_poor, is_good = found.error.relative > POOR_ERROR, found.error.relative <= GOOD_ERROR
    else:
        return "unknown"
    is_measured = found.measured is not None and found.measured.rows >= MEASURED_ROWS
    is_strange = found.unfamiliar_share >= MANY_UNFAMILIAR and not is_measured
    has_poor_batch = any(batch.trust == "unreliable" for batch in getattr(found, "batches", []))
    if is_poor:
        return "unreliable"
    return "use" if is_good and not (is_strange or has_poor_batch or found.missed_classes) else "check"
