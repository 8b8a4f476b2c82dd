"""What the collector knows: which machines there are, and to which pool each belongs."""

import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from psesweep.backends.condor.bindings import asking, classad, htcondor
from psesweep.errors import PoolError
from psesweep.model.spelling import quoted
from psesweep.model.sweep import Pool, Size, Source

_CAPACITY = ("TotalSlotCpus", "TotalSlotGPUs", "TotalSlotMemory", "TotalSlotDisk")
_FACTS = ("Name", "Machine", "SlotID", "SlotType", "KFlops", "Mips", *_CAPACITY)
_HARDWARE = {"Microarch": "", "CpuFamily": "f", "CpuModelNumber": "m", "GPUs_DeviceName": ""}
_TARGET_OR_STRING = re.compile(r'("(?:\\.|[^"\\])*")|\bTARGET\.', re.IGNORECASE)
_REFRESH_SECONDS = 60
_SOONEST_SECONDS = 2

Ad = Any


def check_expression(source: Source) -> None:
    try:
        classad().ExprTree(source.text)
    except (classad().ClassAdException, ValueError):
        raise source.error(
            f"{quoted(source.text)} is not a ClassAd expression. Write it like "
            """'PoolName == "fast" && Memory >= 4000'."""
        ) from None


def slot_ads(collector: str | None, constraint: str, attributes: Iterable[str] = ()) -> list[Ad]:
    """With no `attributes`, whole ads."""
    # In a query the machine is the only ad, and so nobody's target.
    unscoped = _TARGET_OR_STRING.sub(lambda found: found[1] or "", constraint)
    with asking(f"collector {collector}" if collector else "collector"):
        source = htcondor().Collector(collector)
        return list(source.query(htcondor().AdType.Startd, unscoped, list(attributes)))


def whole_slots(ads: Iterable[Ad]) -> list[Ad]:
    """A dynamic slot is a part of its parent, whose totals already count it."""
    return [ad for ad in ads if ad.get("SlotType") != "Dynamic"]


def measure(pool: Pool) -> Pool:
    """The pool with its machines' sizes and score, and their cores unless it states `slots`."""
    return _measured(pool, slot_ads(pool.collector, pool.constraint.text, _FACTS))


def may_meet(pool: Pool, requirement: str) -> bool:
    """Whether a machine of the pool might: a requirement can also depend on the job."""
    if re.search(r"\b(MY\.|Request)", requirement, re.IGNORECASE):
        return True
    constraint = f"({pool.constraint.text}) && (({requirement}) =!= false)"
    return bool(slot_ads(pool.collector, constraint, ["Name"]))


def discover(by: Sequence[str] = (), collector: str | None = None) -> list[Pool]:
    """Group the machines by these attributes, or by hardware, the largest group first.

    Only machines of this one's architecture and system count, as HTCondor sends jobs to no others.
    """
    labels = dict.fromkeys(by, "") or _HARDWARE
    param = htcondor().param
    compatible = f'Arch == "{param["ARCH"]}" && OpSys == "{param["OPSYS"]}"'
    groups: dict[tuple[object, ...], list[Ad]] = defaultdict(list)
    for ad in whole_slots(slot_ads(collector, compatible, [*_FACTS, *labels])):
        groups[tuple(_plain(ad, attribute) for attribute in labels)].append(ad)
    pools: dict[str, Pool] = {}
    for values, ads in sorted(groups.items(), key=lambda group: repr(group[0])):
        traits = dict(zip(labels, values, strict=True))
        name = "-".join(f"{labels[a]}{v}" for a, v in traits.items() if v is not None) or "other"
        name = re.sub(r"[^a-z0-9_.]+", "-", name.lower()).strip("-") or "other"
        name += f"-{len(pools)}" * (name in pools)
        constraint = " && ".join(f"{a} =?= {_literal(v)}" for a, v in traits.items())
        pools[name] = _measured(Pool(name, Source(constraint), collector=collector), ads)
    return sorted(pools.values(), key=lambda pool: -(pool.slots or 0))


class Survey:
    """Follows the machines while a sweep runs. When the collector is down, the last view stands."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self._pools = pools
        self._slots = {pool.name: pool.slots or 0 for pool in pools}
        self._members: dict[str, set[str]] = {pool.name: set() for pool in pools}
        self._looked = -float("inf")

    def slots(self) -> dict[str, int]:
        self._refresh(_REFRESH_SECONDS)
        return self._slots

    def locate(self, slot: str, candidates: Sequence[str]) -> tuple[str | None, str]:
        """The pool and machine of a slot. Where pools overlap, the first candidate wins."""
        parent = _parent(slot)
        number, _, host = parent.partition("@")
        # A machine is a partitionable slot, or else a whole host of static ones.
        host = host.rpartition("@")[2] or number
        machine = f"{number}@{host}" if parent != slot else host
        if len(set(candidates)) == 1 and candidates[0] in self._members:
            return candidates[0], machine
        if not any(parent in members for members in self._members.values()):
            self._refresh(_SOONEST_SECONDS)
        # The pools may have been renamed since the job was submitted.
        names = (*candidates, *self._members)
        return next(
            (name for name in names if parent in self._members.get(name, ())), None
        ), machine

    def _refresh(self, older_than: float) -> None:
        if time.monotonic() - self._looked < older_than:
            return
        with suppress(PoolError):
            for pool in self._pools:
                ads = slot_ads(pool.collector, pool.constraint.text, _FACTS)
                self._members[pool.name] |= {_parent(ad["Name"]) for ad in ads}
                if pool.counted and (cores := _cores(ads)):
                    self._slots[pool.name] = cores
        self._looked = time.monotonic()


def _measured(pool: Pool, ads: Sequence[Ad]) -> Pool:
    scores = [score for ad in ads if (score := _number(ad, "KFlops")) > 0]
    return replace(
        pool,
        slots=_cores(ads) if pool.slots is None else pool.slots,
        counted=pool.slots is None,
        benchmark=statistics.median(scores) if scores else None,
        sizes={_size(ad): ad["Name"] for ad in whole_slots(ads) or ads},
    )


def _cores(ads: Sequence[Ad]) -> int:
    return sum(_number(ad, "TotalSlotCpus") for ad in whole_slots(ads) or ads)


def _size(ad: Ad) -> Size:
    cpus, gpus, memory, disk_kb = (_number(ad, attribute) for attribute in _CAPACITY)
    return Size(cpus, gpus, memory, disk_kb // 1024)


def _parent(slot: str) -> str:
    return re.sub(r"^(slot\d+)_\d+@", r"\1@", slot)


def _number(ad: Ad, attribute: str) -> int:
    value = _plain(ad, attribute)
    return int(value) if isinstance(value, int | float) else 0


def _plain(ad: Ad, attribute: str) -> object:
    value = ad.eval(attribute) if attribute in ad else None
    return value if type(value) in (str, int, float, bool) else None


def _literal(value: object) -> str:
    if value is None:
        return "undefined"
    return classad().quote(value) if isinstance(value, str) else str(value).lower()
