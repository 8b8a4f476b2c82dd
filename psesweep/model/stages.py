"""How the jobs of a sweep's stages depend on each other. Arrays are (jobs,) over all stages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psesweep.model.arrays import Bools, Floats, Ints

TABLE_FILE = "results.csv"
SOURCES_FOLDER = "sources"
"""In an `after` job's folder: a folder for each row of its table."""


@dataclass(frozen=True)
class StageRows:
    name: str
    rows: range
    parameters: Sequence[str]
    checkpoints: bool = False
    auto_memory: bool = False
    each_job: bool = True
    """It has one job beside each of the main stage's."""


@dataclass(frozen=True, eq=False)
class Link:
    """The jobs of one stage need those of an earlier one. Jobs that agree form a group."""

    sources: range
    targets: range
    source_group: Ints
    """(sources,)"""
    target_group: Ints
    """(targets,)"""
    groups: int
    table: bool = False
    """The targets get the sources' rows, and not their outputs alone."""
    partial: bool = False

    def group_of(self, target: int) -> int:
        return int(self.target_group[target - self.targets.start])

    def sources_in(self, group: int) -> list[int]:
        return self._sources_by_group[group]

    def targets_in(self, group: int) -> list[int]:
        return self._targets_by_group[group]

    def count_sources(self, weight: Bools | Floats) -> Floats:
        """(groups,)"""
        return np.asarray(
            np.bincount(self.source_group, weight[_as_slice(self.sources)], self.groups)
        )

    def count_targets(self, weight: Bools | Floats) -> Floats:
        """(groups,)"""
        return np.asarray(
            np.bincount(self.target_group, weight[_as_slice(self.targets)], self.groups)
        )

    @cached_property
    def _sources_by_group(self) -> list[list[int]]:
        return self._by_group(self.sources, self.source_group)

    @cached_property
    def _targets_by_group(self) -> list[list[int]]:
        return self._by_group(self.targets, self.target_group)

    def _by_group(self, rows: range, group: Ints) -> list[list[int]]:
        members: list[list[int]] = [[] for _ in range(self.groups)]
        for row, its in zip(rows, group.tolist(), strict=True):
            members[its].append(row)
        return members


def with_sources(links: Sequence[Link], chosen: Bools) -> Bools:
    """`links` come in the order of their targets' stages, as everywhere."""
    chosen = chosen.copy()
    for link in reversed(links):
        chosen[_as_slice(link.sources)] |= link.count_targets(chosen)[link.source_group] > 0
    return chosen


def with_dependents(links: Sequence[Link], chosen: Bools, finished: Bools) -> Bools:
    """And the jobs that get their rows, where every other source is chosen or `finished`."""
    chosen = chosen.copy()
    for link in (link for link in links if link.table):
        reached = (link.count_sources(chosen) > 0) & ~(link.count_sources(~chosen & ~finished) > 0)
        chosen[_as_slice(link.targets)] |= reached[link.target_group]
    return chosen


def longest_tails(links: Sequence[Link], seconds: Floats) -> Floats:
    """The longest chain of jobs that cannot start until each has ended, in their `seconds`."""
    tail = np.zeros(len(seconds))
    for link in reversed(links):
        longest, sources = np.zeros(link.groups), _as_slice(link.sources)
        np.maximum.at(longest, link.target_group, (seconds + tail)[_as_slice(link.targets)])
        tail[sources] = np.maximum(tail[sources], longest[link.source_group])
    return tail


def mask_of(rows: Collection[int], count: int) -> Bools:
    mask = np.zeros(count, dtype=bool)
    mask[list(rows)] = True
    return mask


def _as_slice(rows: range) -> slice:
    return slice(rows.start, rows.stop)
