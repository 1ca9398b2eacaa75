"""A line from its totals alone, as a textbook gives them."""

from typing import TYPE_CHECKING, Any, Unpack

from ..options.declaring import check_keywords, with_keywords
from ..options.lesson import SceneOptions

if TYPE_CHECKING:
    from .explanation import Explanation


@with_keywords(SceneOptions)
def explain_sums(sums: Any, **options: Unpack[SceneOptions]) -> "Explanation":
    """Return the derivation from totals alone: a dict, or text like "n=50,x=1240,y=655,xx=34288,xy=18884"."""
    from ..lesson.scene import Scene
    from ..lesson.six_sums import read_sums
    from .explanation import Explanation

    check_keywords(options, SceneOptions)
    return Explanation(Scene(options, read_sums(sums)), ())
