"""Format 2's tags: the class that each stands for today, and the fields that a file must give it.

A class may move or be renamed, since only this table knows where it is. Tags and fields never change their
meaning. An estimator may gain a parameter or an attribute, which is then left off its list: older files
get the parameter's default, and lack the attribute.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    path: str  # of the class, below `unshift`
    fields: str = ""
    fitted: str = ""  # for an estimator: what it has once it is fitted
    optional: str = ""  # fields that a file may lack, which then have their defaults


_FITTED = "steps_ encoder_ n_features_in_ feature_names_in_"
_CLASSIFIER = f"{_FITTED} classes_"
_APPROXIMATION = "rescale approximate n_landmarks max_rows"
_LINEAR_MODEL = "mean_ coef_ intercept_"

STEPS = {
    "per-domain": Kind("steps.tree.PerDomain", "source target"),
    "chain": Kind("steps.tree.Chain", "steps"),
    "concatenate": Kind("steps.tree.Concatenate", "steps"),
    "weighted-sum": Kind("steps.tree.WeightedSum", "steps weights"),
    "largest": Kind("steps.tree.Largest", "steps"),
    "branches": Kind("steps.tree.Branches", "steps names"),
    "pick": Kind("steps.tree.Pick", "path"),
    "columns": Kind("steps.entries.Columns", "positions"),
    "double": Kind("steps.entries.Double"),
    "shift": Kind("steps.entries.Shift", "offsets"),
    "scale": Kind("steps.entries.Scale", "factors"),
    "clip": Kind("steps.entries.Clip", "low high"),
    "power": Kind("steps.entries.Power", "exponent"),
    "signed-root": Kind("steps.entries.SignedRoot", "mask"),
    "append-one": Kind("steps.entries.AppendOne"),
    "as-columns": Kind("steps.entries.AsColumns"),
    "flatten": Kind("steps.entries.Flatten"),
    "unit-length": Kind("steps.normalise.UnitLength"),
    "unit-sum": Kind("steps.normalise.UnitSum"),
    "softmax": Kind("steps.normalise.Softmax", "sharpness"),
    "linear": Kind("steps.linear.Linear", "weights mean"),
    "unit-linear": Kind("steps.linear.UnitLinear", "weights mean factors"),
    "clipped-linear": Kind("steps.linear.ClippedLinear", "weights mean low high"),
    "kernel-product": Kind("steps.kernels.KernelProduct", "kernel centres weights"),
    "scaled-kernel-product": Kind("steps.kernels.ScaledKernelProduct", "kernel weights"),
    "neighbour-average": Kind(
        "steps.kernels.NeighbourAverage", "own embedding points probabilities share n_neighbors softening"
    ),
    "neighbour-distance": Kind("steps.kernels.NeighbourDistance", "points n_neighbors"),
    "interpolate": Kind("steps.lookup.Interpolate", "points values n_neighbors softening"),
    "lookup": Kind("steps.lookup.Lookup", "own keys values"),
    "forest": Kind("steps.forest.Forest", "columns thresholds left_leaves leaves"),
    "foreign": Kind("steps.foreign.Foreign", "estimator method classes"),
    "kernel": Kind("core.kernels.Kernel", "name gamma"),
    "scaled-kernel": Kind("core.kernel_rows.KernelRows", "name origin factors centres axis"),
}

INPUTS = {
    "file-model": Kind(
        "saving.file_model.FileModel",
        "estimator reading label_names reference method preparation",
        optional="batch_columns batch_names",
    ),
    "table-encoder": Kind(
        "tables.encoder.TableEncoder",
        "numbers categories texts left_out source_columns layouts source_fill target_fill centre scale "
        "missing decimal_commas identifiers percents sizes",
        optional="batch_fills units",
    ),
    "vocabulary": Kind("tables.text.Vocabulary", "words weights"),
    "array-reading": Kind(
        "io.arrays.ArrayReading", "width is_sparse is_transposed first_index", optional="names part"
    ),
    "image-reading": Kind("io.images.ImageReading", "encoder", optional="whole_image full_scales"),
    "column-values": Kind("tables.sample.ColumnValues", "n_rows mean columns values", optional="categories"),
    "column-moments": Kind("saving.version1.drift.ColumnMoments", "n_rows mean variance correlation"),
}

ESTIMATORS = {
    "AutoAdapter": Kind(
        "auto.adapter.AutoAdapter",
        "approximate max_rows",
        f"{_CLASSIFIER} explanation_ class_shares_ source_shares_ explained_shift_ adaptation_weight_ "
        "changed_share_ purity_ source_accuracies_ weights_",
    ),
    "AutoRegressor": Kind("auto.regression.AutoRegressor", "", f"{_FITTED} explanation_ drift_"),
    "MEDA": Kind(
        "methods.meda.MEDA",
        "n_components mu kernel gamma alignment_weight graph_weight ridge n_neighbors max_iter "
        f"{_APPROXIMATION}",
        f"{_CLASSIFIER} mu_ mu_history_ n_iter_ projection_ centres_ dual_coef_",
    ),
    "DME": Kind(
        "methods.dme.DME",
        "n_components distance kernel mu max_iter tol n_rounds distance_weight graph_weight literal "
        f"{_APPROXIMATION}",
        f"{_FITTED} n_components_ projection_ mean_ kernel_ intercept_ column_factors_ n_iter_ "
        "objective_history_ mu_ mu_history_",
    ),
    "GFK": Kind("methods.gfk.GFK", "n_components rescale", f"{_FITTED} projection_"),
    "TCA": Kind(
        "methods.tca.TCA",
        f"n_components kernel gamma ridge {_APPROXIMATION}",
        f"{_FITTED} kernel_ dual_coef_ intercept_ column_factors_",
    ),
    "SubspaceAlignment": Kind(
        "methods.subspace_alignment.SubspaceAlignment",
        "n_components rescale",
        f"{_FITTED} means_ projections_ column_factors_",
    ),
    "CORAL": Kind(
        "methods.coral.CORAL",
        "shrinkage rescale",
        f"{_FITTED} means_ alignment_ directions_ outer_scale_ shrinkage_ column_factors_",
    ),
    "KMM": Kind(
        "methods.kmm.KMM",
        f"gamma max_weight ridge max_iter tol {_APPROXIMATION}",
        f"{_FITTED} weights_ n_iter_",
    ),
    "Preparation": Kind("auto.preparation.Preparation", "how", f"{_FITTED} means_ spreads_ directions_"),
    "AdaptedClassifier": Kind(
        "methods.adapted.AdaptedClassifier", "adapter estimator", f"{_CLASSIFIER} adapter_ estimator_"
    ),
    "AdaptedRegressor": Kind(
        "methods.adapted.AdaptedRegressor", "adapter estimator", f"{_FITTED} adapter_ estimator_"
    ),
    "LogisticClassifier": Kind(
        "methods.linear.LogisticClassifier", "C scaling", f"{_CLASSIFIER} {_LINEAR_MODEL}"
    ),
    "RidgeRegressor": Kind("methods.linear.RidgeRegressor", "alpha scaling", f"{_FITTED} {_LINEAR_MODEL}"),
    "SourceOnlyClassifier": Kind(
        "methods.source_only.SourceOnlyClassifier", "", f"{_CLASSIFIER} model_ loss_"
    ),
    "SourceOnlyRegressor": Kind("methods.source_only.SourceOnlyRegressor", "", f"{_FITTED} model_ loss_"),
}

KINDS = STEPS | INPUTS | ESTIMATORS

# These predict from public arrays with NumPy alone, so their state is stable and safe to take from a file.
# Each one's tag is its public path.
_SCIKIT_LEARN = {
    "linear_model": "LogisticRegression LogisticRegressionCV LinearRegression Lasso ElasticNet Ridge RidgeCV "
    "RidgeClassifier",
    "svm": "LinearSVC LinearSVR",
    "discriminant_analysis": "LinearDiscriminantAnalysis",
    "naive_bayes": "GaussianNB MultinomialNB",
    "preprocessing": "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler Normalizer LabelBinarizer",
    "decomposition": "PCA TruncatedSVD",
    "pipeline": "Pipeline",
}
# The public path of each tag's class.
PATHS = {tag: f"unshift.{kind.path}" for tag, kind in KINDS.items()} | {
    f"sklearn.{module}.{name}": f"sklearn.{module}.{name}"
    for module, names in _SCIKIT_LEARN.items()
    for name in names.split()
}
# The defaults' bases, which can only predict.
FITTED_PATHS = {
    "AutoAdapter": "unshift.auto.fitted.FittedAdapter",
    "AutoRegressor": "unshift.auto.fitted.FittedRegressor",
}
