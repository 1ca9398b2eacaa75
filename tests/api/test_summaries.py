"""What a summary leaves out."""

from conftest import CARS

import sixsums


def test_a_fit_of_effects_alone_has_no_empty_table():
    assert "std. error" not in str(sixsums.fit(CARS, "dist ~ 1 | speed"))
