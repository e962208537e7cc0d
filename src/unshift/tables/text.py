"""Free text as TF-IDF rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

MAX_WORDS = 100_000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]{{2,}}"


@dataclass
class Vocabulary:
    """The words of a text column and their inverse document frequencies."""

    words: list[str]
    weights: np.ndarray

    def encode(self, texts: Iterable[str]) -> sparse.csr_array:
        return self._weigh(_counter(vocabulary=self.words).transform(texts))

    def _weigh(self, counts: Any) -> sparse.csr_array:
        from sklearn.preprocessing import normalize

        rows = sparse.csr_array(counts).sorted_indices()
        rows.data = (1 + np.log(rows.data)) * self.weights[rows.indices]
        return normalize(rows, copy=False)


def has_recurring_words(texts: Iterable[str]) -> bool:
    counts = Counter(word for text in texts for word in set(re.findall(_WORD, text.lower())))
    return counts.total() > len(counts)


def fit_vocabulary(texts: Sequence[str]) -> tuple[Vocabulary, sparse.csr_array]:
    """Learn the words that occur in two or more of the texts, and encode the texts in the same pass."""
    counter = _counter(min_df=2, max_features=MAX_WORDS)
    counts = counter.fit_transform(texts)
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    weights = 1 + np.log((1 + len(texts)) / (1 + documents))
    vocabulary = Vocabulary(counter.get_feature_names_out().tolist(), weights)
    return vocabulary, vocabulary._weigh(counts)


def _counter(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(token_pattern=_WORD, dtype=np.float64, **settings)
