import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillway.routing.lexicon import Lexicon
from skillway.routing.ngrams import wording_of

TEXTS = st.lists(st.sampled_from(["rain", "rains", "order", "a", "天气", "订单", "?"]), max_size=5).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(TEXTS, min_size=2, max_size=6))
def test_a_request_gets_the_cosines_that_were_fitted_on(texts):
    wordings = list(map(wording_of, texts))
    lexicon, vectors = Lexicon.build(wordings, np.array([0, 1]), np.array([1]))
    cosines = [lexicon.overlap(wording).cosines for wording in wordings]
    assert np.allclose(cosines, (vectors @ vectors.T).toarray(), atol=1e-5)


def test_coverage_counts_examples_and_mention_does_not():
    texts = ["rain forecast", "sunny today", "order status", "hello"]
    lexicon, _ = Lexicon.build(list(map(wording_of, texts)), np.array([0, 2, 3]), np.array([1, 3]))
    overlap = lexicon.overlap(wording_of("rain today hello xyzzy"))
    assert overlap.coverage == pytest.approx([0.5, 0])
    assert overlap.mention == pytest.approx([0.5, 0])
    assert overlap.known == 0.75
