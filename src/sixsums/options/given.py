"""Which options a call has set."""

from collections.abc import Mapping
from typing import Any

from .declaring import declared


def flags_given(options: Mapping[str, Any], group: type) -> list[str]:
    """Return the flags of those options of a group that have a value other than their default."""
    found = []
    for name, (_, option, _) in declared(group).items():
        value = options.get(name)
        if value is not None and value is not option.default:
            prefix = "--no-" if option.default is True else "--"
            found.append(prefix + name.replace("_", "-"))
    return found
