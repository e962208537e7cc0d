"""The defaults' tuning constants. A saved model stores its own, so these are free to change.

A pair called a span is where a share starts to rise from 0, and where it reaches 1.
"""

from typing import NamedTuple

import numpy as np

from ..core.kernels import Kernel

# Samples

# For classes, the source's sample is twice the target's, unless that makes more than this many dense entries.
SOURCE_ENTRIES = 2**25
# For amounts, the most rows of each domain.
REGRESSION_ROWS = 20_000
# Of wider sparse rows, only the columns that are most often filled are read.
MOST_SPARSE_COLUMNS = 20_000
# How many principal components are taken of wide rows, and up to what size all of them are. Ridge regression
# needs no iteration, so it can afford more.
CLASS_COMPONENTS, AMOUNT_COMPONENTS = (60, 300), (256, 1024)

# Shortcuts for large data

# A domain is costly from this many rows × columns on.
COSTLY_ENTRIES = 2**22
# A costly source is first tried on this many rows, or this many for each class. They are enough if a linear
# model of theirs gets no more than this share of the other rows wrong.
PILOT_ROWS, PILOT_ROWS_A_CLASS, PILOT_MISTAKES = 1500, 100, 0.001
# Linear models of over twice this many rows start from those of such a sample, and on both domains' scale
# from those on the source's. They then take this many steps.
STARTING_ROWS, REFITTING_STEPS = 4000, 8
# The target's classes are counted on this many rows, or this many for each class.
COUNTED_ROWS, COUNTED_ROWS_A_CLASS = 2500, 50
# A larger target is not aligned if, in every class, the members leave under this much probability to the
# others. Aligning gains about as many labels as they doubt.
SURE_DOUBT = 0.005
# If they do so on the rows as given, no graph is likely to be built, and purity is measured on this many.
SURE_PURITY_ROWS = 600
# Such a target is not aligned either if a linear model loses this much accuracy in the embeddings. At 0.11,
# aligners still gained a point.
MOST_LOST_ACCURACY = 0.15
# Neighbours are sought within random groups of this many rows × columns, but of no fewer than COUNTED_ROWS.
GRAPH_ENTRIES = 2**23

# Wild cells and changes of unit

# The bulk of a column is found from this many rows, and not at all from fewer than the fewest.
BULK_ROWS, FEWEST_BULK_ROWS = 2000, 10
# A column that is filled less often than this has no bulk: every entry is rare.
LEAST_FILLED = 0.1
# The share of entries at each end that lies outside the bulk, which is the most that can be wild.
TAIL_SHARE = 0.02
# A cell is wild this many widths of the bulk outside it: 14 standard deviations of a normal column. A label
# must lie farther, since the long tail of claims or prices is part of their mean.
WILD_REACH, WILD_LABEL_REACH = 3, 20
# A column's spread seldom changes by this factor unless its unit did.
PLAIN_FACTOR = 8
# Its range, spread and size must then agree on the factor to within this much. A failing sensor's do not.
UNIT_AGREEMENT = 1.5

# Held-out source rows

# Up to FOLDED_ROWS, every row is held out in turn. Of a larger source, about HELD_OUT_ROWS are enough.
FOLDS, FOLDED_ROWS, HELD_OUT_ROWS = 4, 2400, 2000
# The factors tried in calibration. Wider ones would let a few lucky rows make a member certain.
SHARPNESSES = np.geomspace(0.5, 8, 13)
# Added to each probability in calibration, which bounds what one wrong label can cost.
PROBABILITY_FLOOR = 1e-3

# The members' weights

# Added to Brier scores: which of two almost perfect classifiers holds up on the target is a matter of luck.
CLASS_ERROR_FLOOR = 0.05
# The same for squared errors in amounts of variance 1, where small differences last.
AMOUNT_ERROR_FLOOR = 0.01
# The choice that usually holds up best under a shift stays, unless another has under this part of its error.
CLEARLY_LESS_ERROR = 0.9
# Narrow rows count as a table if the linear model's Brier score is above this, so that classes overlap.
OVERLAP_ERROR = 0.1
# In a table, the trees' weight falls as this power of the target's distance, since they cannot extrapolate.
TREE_DISCOUNT_POWER = 4
# A member with a quarter more error gets half the weight. Under a shift, near equals are best averaged.
ERROR_POWER = 3
# A member with less than this part of the best one's weight is not worth its time on later rows.
LEAST_WEIGHT = 0.03

# The linear models

# scikit-learn's C on standardised columns, from noisy tables to spectra.
LINEAR_STRENGTHS = (0.003, 0.03, 0.5, 10, 1e4)
# The one that usually holds up best under a shift.
USUAL_STRENGTH = 0.5
# The same on rows of unit length; the few steps of L-BFGS regularise too.
UNIT_ROW_STRENGTH = 10
LINEAR_SOLVER = {"maxiter": 40, "ftol": 1e-4, "maxcor": 5}
# The intercept's own feature: about as large as unit rows are along their main directions.
INTERCEPT_FEATURE = 0.3
# The ridge penalties tried on wide columns.
COLUMN_PENALTIES = (30, 1000)
# How far past the source's range a column, and a predicted amount, may go, in widths of that range.
COLUMN_MARGIN, OUTPUT_MARGIN = 0.5, 0.5

# The kernel regression

# These bound the time of a fit.
KERNEL_COMPONENTS, KERNEL_LANDMARKS = 256, 400
# The kernel's γ times the rows' total variance: wide, so that it bends gently.
KERNEL_GAMMA = 0.25
# The span of the target's distance over which a member that strays from the trees is taken to extrapolate.
EXTRAPOLATING_DISTANCE = (1.2, 2)
# The most that straying from the trees multiplies a member's error by.
MOST_STRAYING = 3

# The trees

# Trees are added until PATIENCE more have not lowered the held-out squared error by LEAST_PROGRESS.
MOST_TREES, PATIENCE, LEAST_PROGRESS = 200, 10, 5e-4
# A tree's leaves fill the bits of one 32-bit number.
LEAVES, LEARNING_RATE = 32, 0.15
# Added to a leaf's curvature, so that a few sure rows cannot take a huge step.
LEAF_PENALTY = 1
# A leaf holds at least one row for this many of the source's, within these bounds.
ROWS_PER_LEAF_ROW, LEAF_ROWS = 60, (2, 5)
# A split tries half of the columns, up to this many.
MOST_COLUMNS_A_SPLIT = 50
# Of wide rows, or of more than TREE_COLUMNS with the categories, the trees get only the most telling.
TREE_COLUMNS, TELLING_COLUMNS = 300, 64
# Above this many rows × columns × outputs, trees take longer than all the other members together.
COSTLY_TREE_SIZE = 5e6
# Such trees are not tried against a linear model with less held-out error than this.
FLAWLESS_ERROR = 0.002
# A tree's time grows with the classes, and beyond this many its leaves are too few for them.
MOST_TREE_OUTPUTS = 32

# The evidence

# The level at which two domains count as different.
SIGNIFICANCE = 0.005
# Distances are taken on this many rows a side and columns, to this many nearest source rows.
REGION_ROWS, REGION_COLUMNS, REGION_NEIGHBOURS = 1000, 512, 3
# Added to distances in standard units, since rows of few values may all have copies.
LEAST_DISTANCE = 0.02
# The spans of `brought_back` over which the correction comes in. Amounts need more, because correcting a
# target whose values really rose erases the answer.
CLASS_EVIDENCE, AMOUNT_EVIDENCE = (1, 1.25), (1.2, 2)
# For amounts, distances are taken on this many whitened components.
DRIFT_COMPONENTS = 30
# Rescaling each column adds noise, so it must fit better than an offset alone by this factor.
GAIN_MARGIN = 1.25
# A vote on the rows as given that has under this share is not worth its time on later rows.
NEGLIGIBLE_SHARE = 0.01
# Enough rows to see how far the members dissent from the final vote.
DISSENT_ROWS = 300
# The span of measured columns over which rows count as wide.
WIDE_COLUMNS = (128, 256)
# Narrow rows are aligned over this span of purity, and of the target's distance from the source's region.
CLUSTERED_PURITY, LEAVING_DISTANCE = (0.55, 0.8), (1.1, 1.4)

# Far groups of new rows

# They are sought among this many rows and columns, in the clusters that this many last merges join.
GROUP_ROWS, GROUP_COLUMNS, GROUP_MERGES = 400, 128, 9
# The rows that are left must be enough to adapt to.
LEAST_USUAL_SHARE, FEWEST_USUAL_ROWS = 0.3, 20
# A group that moves the columns' means and spreads by less than this many standard deviations does no harm.
LEAST_DRAG = 0.15
# Without it, the rest must fit the source better by this factor, and it must lie this many times as far off.
# With less of either, one gesture of a new person is taken for a new class.
GROUP_GAIN, GROUP_DISTANCE = 1.12, 2
# Added to variances in standard units, since a column may be constant in a cluster.
LEAST_GROUP_VARIANCE = 0.01

# Batches

# Each target batch keeps a fit of its own, of about a megabyte.
MOST_BATCHES = 1000
# From this many on, each is aligned to a sample of the source, with at least so many rows for each class.
MANY_BATCHES, BATCH_ROWS_A_CLASS = 6, 30
# That sample's rows and the aligners' landmarks, for narrow rows and for wide ones. Images lose 4 points with
# the first pair, which takes a tenth of the time.
BATCH_EFFORT = (1500, 300), (5000, 900)
# A target batch with fewer rows borrows.
TINY_BATCH_ROWS = 50
# Two batches count as alike up to this many times the squared gap that chance gives, as real tails are heavy.
TINY_BATCH_SLACK = 2
# A source batch is judged on up to this many of its rows if it has the fewest, by up to this many others.
JUDGED_ROWS, FEWEST_JUDGED_ROWS, JUDGES = 500, 30, 12
# The span over which a source batch gains its weight: of the others' skill on it, over their usual skill.
AGREEMENT = (0.3, 0.65)
# Batches that agree predict each other with at least this part of their skill on their own rows.
SKILL_THAT_CARRIES = 0.5
# A batch is given the benefit of this many standard errors.
SKILL_ERRORS = 1.5
# A batch that disagrees is at fault if it has under this part of the best one's merit.
LEAST_MERIT = 0.5
# A batch is unrelated to the target below the first likeness, if another is above the second.
UNRELATED_LIKENESS = (0.1, 0.5)
# The largest source batches are compared in pairs: this many, on this many rows each.
COMPARED_BATCHES, COMPARED_ROWS = 12, 300
# Source batches are corrected if that brings them nearer by the first factor, or by the second where classes
# cluster. Tables of other people or years reach 1.3, and lose by a correction; spectrometers reach 5.
SOURCES_EVIDENCE = (1.8, 1.05)
# Wide rows that are never negative, and filled less often than this, are counts, which get no offsets.
FILLED_BY_COUNTS = 0.9
# Rounds of telling the batches' offsets from the labels' effects.
BACKFITTING_ROUNDS = 4
# This share of a column's two variances is added to each, so that one that hardly varies is not blown up.
BATCH_VARIANCE_FLOOR = 0.02

# In corrected features the view of columns counts less, or cells would cluster by their total counts.
FEATURE_VIEW_WEIGHTS = (1, 0.4)

# The class mix

# A changed mix is believed as this power of the share of the gap that it explains. In a table, much of any
# gap lies along the direction between two classes by chance.
MIX_BELIEF_POWER = 4
# How far counted shares that explain nothing are drawn back to the source's.
MOST_DOUBT = 0.5
# The spans over which lopsided votes are refuted: of the spread of the target's class scores over the
# source's, and of the squared gap over the source's variance.
FULL_SPREAD, APART_GAP = (0.75, 0.95), (0.4, 1)
# A linear model that gets less than this part of the way from chance to perfect has only noise to spread. The
# classes' means are then alike, so centring the target does no harm whatever its mix.
LEAST_SKILL = 0.15
# The span over which votes count as unanimous, as a part of the way from the source's share to all of them.
# Splitting a batch that is right as it is does most harm, so that takes a fuller spread.
UNANIMITY, FULL_SPREAD_IF_UNANIMOUS = (0.75, 0.9), (0.85, 0.95)
# The power of a wholly lopsided count in the tilt. It must outweigh votes that assume equal shares.
TILT_POWER = 5

# The ranges of amounts

# Their width follows the prediction's size from this many held-out rows on, but keeps this part of its mean.
SLOPED_ROWS, LEAST_WIDTH = 100, 0.3
# How many held-out errors a model keeps.
KEPT_ERRORS = 1000
# What is added to the squared error, in held-out ones: for any shift, and over this span of the target's
# distance from the source. Between spectrometers, the corrected error is about 1.5 times the held-out one.
SHIFT_ERROR, FAR_ERROR, FAR_DISTANCE = 0.3, 1.25, (1.1, 2)
# The members' added disagreement counts in place of the latter if it is more, up to this much.
MOST_DISAGREEMENT = 4
# Beside answers' own errors, that reckoning counts as this many of them.
ERROR_PRIOR_ANSWERS = 6

# The target's graph

N_NEIGHBOURS = 5
# Purity is measured on at most this many source rows, and this many groups of the target's size.
PURITY_ROWS, PURITY_GROUPS = 2000, 40
# The graph is built in the first view, unless the second is purer by more than this, which chance can give.
PURITY_MARGIN = 0.05
# It is built again on an aligner's components if they are purer by this much, as with noisy counts of genes.
EMBEDDED_PURITY_MARGIN = 0.15
# The neighbours' share of a row's vote rises with purity, but always leaves the row a say of its own.
NEIGHBOUR_SHARE_PER_PURITY, MOST_NEIGHBOUR_SHARE = 2, 0.6
# Added to a later row's distances from fitted ones. It is above float32's rounding of a cosine.
NEIGHBOUR_SOFTENING = 1e-5

# The aligners

# MEDA's kernel on unit rows.
KERNEL = Kernel("rbf", 0.5)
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

# An aligner this near to the best held-out accuracy is as good. Each MERIT_DECAY more divides its merit by e.
MERIT_MARGIN, MERIT_DECAY = 0.04, 0.05
# The other members keep the rest, which holds a batch of one class together.
MOST_ALIGNER_WEIGHT = 0.9

# The named methods' preparation

# It is chosen on this many rows of each domain.
RECIPE_ROWS = 2000
