"""The tuning constants for answers. A saved model stores its own, so these are free to change."""

from typing import NamedTuple

# Samples

# The pool keeps this many rows of each domain.
SOURCE_ROWS, TARGET_ROWS = 3000, 5000
# The Gaussian process takes this many answers, and judges its kernels' weights on the fewer.
MOST_ANSWERS, JUDGED_ANSWERS = 1000, 150
# From this many answers on, the default's members are also fitted on the answers alone, up to the most.
MANY_ANSWERS, MOST_ANSWERS_ALONE = 50, 20_000

# The share of unanswered rows, or the few, that may get an answer merely for being copies of its row.
MOST_OVERRULED_SHARE, FEW_OVERRULED = 0.03, 10

# What describes a row

# The most principal components of the source.
COMPONENTS = 100
# An embedding whose purity on the source is lower by this much counts 1 / e as much.
PURITY_DECAY = 0.05
# Appended to rows of variance 1 before they are made unit length, which keeps their distance from the centre.
CENTRE_FEATURE = 0.5
# The graph for clusters: each row's links, the share of a label that passes along them, and enough rounds
# for it to fade.
N_NEIGHBOURS, DIFFUSION_SHARE, DIFFUSION_ROUNDS = 7, 0.97, 50
# The most clusters that it tells apart.
CLUSTER_RANK = 128
# Below this purity, the graph is not worth its time on later rows.
LEAST_PURITY = 0.4


class Similarity(NamedTuple):
    """One kernel of the Gaussian process: a way in which rows are alike, and so share their errors."""

    weight: float  # the usual one; the answers move it
    kernel: str
    parts: dict[str, float]  # what it compares; for unit parts, "rbf" is exp(Σ factor × (cosine − 1))


CLASS_SIMILARITIES = {
    # Rows that got the same class, which is what turns a wrongly named class.
    "confusion": Similarity(0.7, "rbf", {"prediction": 4}),
    # A border that lies askew.
    "trend": Similarity(0.3, "linear", {"place": 1}),
    # Near rows that also got the same class.
    "locality": Similarity(2, "rbf", {"place": 5, "prediction": 1}),
    # Rows that are alike in what tells the source's classes apart.
    "scores": Similarity(1, "rbf", {"scores": 3}),
    # Rows of one cluster, however long it is. Its weight is per unit of purity.
    "cluster": Similarity(2, "linear", {"cluster": 1}),
}
# Weights are over the variance of an answer's noise.
AMOUNT_SIMILARITIES = {
    "bias": Similarity(1, "rbf", {"place": 0}),
    "slope": Similarity(0.1, "linear", {"prediction": 1}),
    "trend": Similarity(0.2, "linear", {"place": 1}),
    "locality": Similarity(0.2, "rbf", {"place": 3}),
}

# The Gaussian process

# For classes, an answer's own variance is this times the share of neighbours with another class, plus the
# least. In a table whose classes overlap, it is more by the factor.
NOISE_PER_IMPURITY, LEAST_NOISE, TABLE_NOISE_FACTOR = 2.5, 0.2, 5
# That of an answer for a strange row, over the usual one.
STRANGE_NOISE = 0.05
# The weights are averaged over this many draws around the usual ones.
WEIGHT_DRAWS = 128
# The standard deviations of their logarithms: each one's own, and a shared one, through which answers that
# all confirm the model quieten every kernel. An instrument's bias may be anything from nil to huge.
CLASS_WEIGHT_SPREADS, AMOUNT_WEIGHT_SPREADS = (1.3, 1.5), (3, 0)
# An answer counts as a slip once the others miss it by this many times their mean squared error. For amounts
# that is the median, since one slip may be a thousandfold.
CLASS_SLIP_ERROR, AMOUNT_SLIP_ERROR = 4, 20
# The first round finds the slips, and the second judges the weights without them.
SLIP_ROUNDS = 2
# Added to squared errors, which are nil if every answer confirms its prediction.
LEAST_SQUARES = 1e-6

# The second models

# The kernel's rank and the ridge of the classifier that learns from the source and the answers together.
LANDMARKS, RIDGE = 300, 0.1
# Its usual share of the result.
POOLED_SHARE = 0.3
# The same for the members on the answers alone. Their held-out errors are those of a fit on three quarters of
# the answers, and the final fit has about this part of them.
ALONE_SHARE, ERROR_ON_ALL_ROWS = 0.3, 0.95
# The span over which the answered rows' predicted class shares count as unlike the other rows'.
UNLIKE_ANSWERS = (0.4, 0.6)
# A usual share counts as this many answers against what the held-out errors say.
USUAL_SHARE_ANSWERS = 15
# Shared among the classes, since a corrected probability may fall below zero.
LEAST_PROBABILITY = 0.005

# The choice of rows

# It is made among this many rows of the pool, of which this many are picked one by one.
CANDIDATES, MOST_PICKS = 1200, 300
# Even a sure row is worth this much, against 1 for a tie. With less, a wrongly named cluster goes unchecked.
LEAST_DOUBT = 0.4
# A row is strange over this span of its distance from the source, over the usual one; and then counts
# as this many ties, so that a small cluster gets its question.
STRANGE_DISTANCE, STRANGE_DOUBT = (1.25, 1.6), 2
