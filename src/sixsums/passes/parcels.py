"""Values that travel between machines. Plain pickling would refuse the balls and the functions in them."""

import io
import pickle
import sys
from typing import Any

from ..caching import cached_property


class Parcel:
    """A value that is packed only if it travels, and unpacked only where it is used."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @classmethod
    def of_chunks(cls, *chunks: bytes) -> "Parcel":
        parcel = cls.__new__(cls)
        parcel.content = b"".join(chunks)
        return parcel

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.content)

    @cached_property
    def content(self) -> bytes:
        import cloudpickle

        class Packer(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, value: Any) -> Any:
                return _reduced_ball(value) or super().reducer_override(value)

        packed = io.BytesIO()
        Packer(packed).dump(self.value)
        return packed.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel.of_chunks, (self.content,)


def _reduced_ball(value: Any) -> tuple[Any, ...] | None:
    """Return how to build a ball again with the same middle, to the last bit, or None for anything else."""
    flint = sys.modules.get("flint")
    if flint is None or type(value) is not flint.arb:
        return None
    if not value.is_finite():
        return flint.arb, (float("nan"),)
    return flint.arb, tuple(tuple(map(int, part.man_exp())) for part in (value.mid(), value.rad()))
