"""The defaults' tuning constants. A saved model stores its own, so these are free to change."""

from typing import NamedTuple

import numpy as np

from ..core.kernels import Kernel

# Samples

# The source's sample is twice the target's, unless that makes more than this many dense entries.
SOURCE_ENTRIES = 2**25

# Held-out source rows

# A small source is held out a quarter at a time. Of a larger one, a single part of this size is enough.
FOLDS, HELD_OUT_ROWS = 4, 600
# A member this near to the best one's accuracy is as good. Its merit falls by e for each further MERIT_DECAY.
MERIT_MARGIN, MERIT_DECAY = 0.02, 0.05
# The factors tried in calibration. Wider ones would let a few lucky rows make a member certain.
SHARPNESSES = np.geomspace(0.5, 8, 13)
# Added to each probability in calibration, which bounds what one wrong label can cost.
PROBABILITY_FLOOR = 1e-3

# The linear models

# Weak regularisation, since the rows have unit length; the few steps of L-BFGS regularise too.
LINEAR_C = 10
LINEAR_SOLVER = {"maxiter": 40, "ftol": 1e-4, "maxcor": 5}
# The intercept's own feature: about as large as unit rows are along their main directions.
INTERCEPT_FEATURE = 0.3
# Both linear models together, against 1 for each aligner. At equal merit they get a quarter of the vote.
LINEAR_WEIGHT = 0.6

# The target's graph

N_NEIGHBOURS = 5
# Purity is measured on at most this many source rows, and this many groups of the target's size.
PURITY_ROWS, PURITY_GROUPS = 2000, 40
# The graph is built in the first view, unless the second is purer by more than this, which chance can give.
PURITY_MARGIN = 0.05
# The neighbours' share of a row's vote rises with purity, but always leaves the row a say of its own.
NEIGHBOUR_SHARE_PER_PURITY, MOST_NEIGHBOUR_SHARE = 2, 0.6
# Added to a later row's distances from fitted ones. It is above float32's rounding of a cosine.
NEIGHBOUR_SOFTENING = 1e-5

# The class mix

# The domains start to count as apart, and are wholly so, at these squared gaps over the source's variance.
OVERLAPPING_GAP, DISJOINT_GAP = 2, 6
# How far counted shares that explain nothing are drawn back to the expected ones.
MOST_DOUBT = 2 / 3
# The power of a wholly lopsided count in the prior. It must outweigh votes that assume equal shares.
TILT_POWER = 5
# A class that wins less than this part of its expected share is marked down.
PRESENT_SHARE = 0.5
# The adapted vote is balanced, and takes this power of the shares as its prior: half-way to believing them.
PRIOR_POWER = 0.5

# The aligners

# MEDA's kernel on unit rows.
KERNEL = Kernel("rbf", 0.5)
# One view sees the broad clusters, and the other finer detail. Many classes get one each, up to the most.
COMPONENTS, MOST_COMPONENTS = {"proportions": 25, "columns": 60}, 256
# With fewer landmarks, the result depends more on which rows happen to be drawn.
FEWEST_LANDMARKS, LANDMARKS_PER_CLASS, MOST_LANDMARKS = 900, 3, 2000
# The ridge is this over the number of classes, since each class then has fewer rows to resist it.
RIDGE_TIMES_CLASSES = 3
# With less, and a row or two for each of many classes, the aligners learn their own first guess by heart.
LEAST_RIDGE = 0.1
# Ridge scores lie near 0 and 1. This brings them to the size of logits before calibration.
LOGITS_PER_SCORE = 4
# For the shared guess, sharp enough that an aligner that is sure outvotes one that is not.
GUESS_SHARPNESS = 10


class Phase(NamedTuple):
    graph_weight: float  # MEDA's ρ
    alignment_weight: float  # MEDA's λ
    max_rounds: int


# Settles which cluster is which class, by holding each cluster to one label. Both weights are per unit of
# stiffness.
COARSE = Phase(graph_weight=1, alignment_weight=30, max_rounds=15)
# Stiffness is this times the odds that neighbours share a class, up to the most.
STIFFNESS_PER_ODDS, MOST_STIFFNESS = 2, 11
# Takes over that guess and draws the borders, which the stiff models blur.
FINE = Phase(graph_weight=0.6, alignment_weight=4, max_rounds=10)

# The vote

# Averaging members and neighbours makes them more often right but no surer, which this power makes up for.
VOTE_POWER = 1.3

# Regression

# The most rows of each domain, principal components and landmarks, which bound the time of a fit.
REGRESSION_ROWS, REGRESSION_COMPONENTS, REGRESSION_LANDMARKS = 20_000, 256, 400
# How many standard deviations the target's mean may lie from the source's and still be taken at its word.
REACH = 2.5
# The dampings tried in search of the least drift, from none to all of the gap.
DAMPINGS = np.append(0, np.geomspace(1e-4, 1e6, 100))
# How far past the source's range a column, and a prediction, may go, in widths of that range.
COLUMN_MARGIN, OUTPUT_MARGIN = 0.1, 0.5
# The kernel's γ times the rows' total variance: wide, so that it bends gently.
REGRESSION_GAMMA = 0.25
# Added to errors on outputs of variance 1, so that two almost perfect fits are not told apart.
ERROR_FLOOR = 0.01
# The power of the errors' ratio in the blend: a model with a fifth more error gets a third of the weight.
ERROR_POWER = 4
