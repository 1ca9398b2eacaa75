"""What is to be said of the robust errors of all the groups together."""

import numpy as np

from ..covariance.clustered import FEW_CLUSTERS, TOO_FEW_CLUSTERS
from ..covariance.stacked.meats import StackedMeats
from ..wording import counted, listed, quoted
from .record import Record


def kind_of_errors(record: Record) -> str:
    ways, inference = record.design.spec.cluster, record.inference
    if ways:
        return f"The errors and tests are clustered by {listed(ways)} within each group, as {inference.se}."
    lags = "" if inference.lags is None else f", with {counted(inference.lags, 'lag')}"
    return f"The errors and tests are {inference.se}{lags}."


def warnings_on_errors(record: Record) -> list[str]:
    """Count the groups that have too few clusters, and those of whose errors something else is said."""
    meats, totals = record.meats, record.sums.totals[()]
    if not meats:
        return list(filter(None, [record.covariance(totals.cells[0]).meat.remark]))
    singles = meats.alone if isinstance(meats, StackedMeats) else meats
    remarked = [totals.cells.place(group) for group, meat in singles.items() if meat.remark]
    clusters = [min(meat.clusters) for meat in singles.values() if meat.moments and meat.clusters]
    if isinstance(meats, StackedMeats):
        remarked += np.flatnonzero(meats.is_held & ~meats.is_defined).tolist()
        clusters += [] if meats.clusters is None else meats.clusters[meats.is_held & meats.is_defined].tolist()
    found = []
    if few := [count for count in clusters if count < FEW_CLUSTERS]:
        span = f"{min(few)} to {max(few)}" if min(few) < max(few) else few[0]
        found.append(f"There are only {span} clusters in {counted(len(few), 'group')}. {TOO_FEW_CLUSTERS}")
    if remarked:
        # A small group's trouble is plain from its size.
        group = totals.cells[remarked[int(totals.counts()[remarked].argmax())]]
        found.append(
            f"The errors are undefined or in doubt in {counted(len(remarked), 'group')}, whose own warnings say why. "
            f"In {quoted(', '.join(group))}: {meats[group].remark}"
        )
    return found
