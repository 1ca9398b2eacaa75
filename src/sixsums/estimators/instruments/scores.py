"""The columns of a row's score in a fit with instruments, which are the first stage's fits X̂ and not X itself."""

from collections import defaultdict
from fractions import Fraction

from ..estimate import Estimate
from ..rowwise.features import Features
from ..rowwise.whitening import Whitening
from .two_stage import Instrumented


class FittedWhitening(Whitening):
    def _score_features(self, e: Estimate) -> Features:
        assert isinstance(e, Instrumented)
        if not e.first_stages:
            return super()._score_features(e)
        features = Features(e.first_stages[0], e.first_stages[0].kept)
        entries: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        multiples = defaultdict(list)
        for k, column in enumerate(e.kept):
            for instrument, multiple in e.stages.fits[column].items():
                multiples[instrument].append((k, multiple))
        for feature, position, value in features.entries:
            for k, multiple in multiples[e.stages.instruments[position]]:
                entries[feature, k] += value * multiple
        features.entries = [(feature, k, value) for (feature, k), value in entries.items()]
        return features
