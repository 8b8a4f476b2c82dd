"""Durations, sizes and rates as people write them. Each parser raises ValueError with advice."""

import re

from psesweep.model.spelling import as_number, quoted

_AMOUNT = r"([0-9]{1,15}\.?[0-9]*|\.[0-9]+)\s*"
_SECONDS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
_PREFIXES = ("", "k", "m", "g", "t")


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `1.5h`, `1h30m` or `1:30:00`."""
    if (bare := as_number(text)) is not None:
        return bare
    if clock := re.fullmatch(r"([0-9]{1,6}):([0-5][0-9]):([0-5][0-9])", text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    part = _AMOUNT + r"([a-z]+)\s*"
    if re.fullmatch(f"({part})+", text.lower()):
        parts = re.findall(part, text.lower())
        if all(unit in _SECONDS for _, unit in parts):
            return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    raise ValueError(f"{quoted(text)} is not a duration; write it like 90s, 15m, 1h30m or 2d")


def parse_size(text: str) -> float:
    """MiB, from `512`, `512MB` or `1.5G`. As in HTCondor, a GB is 1024 MB."""
    if (bare := as_number(text)) is not None:
        return bare
    if found := re.fullmatch(_AMOUNT + r"([kmgt])(i?b)?", text.lower()):
        return float(found[1]) * 1024.0 ** (_PREFIXES.index(found[2]) - 2)
    raise ValueError(f"{quoted(text)} is not a size; write it like 500MB or 2GB")


def parse_bandwidth(text: str) -> float:
    """Bytes a second, from `100` (MB/s), `100MB/s`, `1GiB/s`, `1Gbit/s` or `1Gbps`."""
    if (bare := as_number(text)) is not None:
        return bare * 1e6
    if found := re.fullmatch(_AMOUNT + r"([kKMGT]?)(i?)(B|b|bit)(/s|ps)", text):
        amount, prefix, binary, unit, _ = found.groups()
        scale = (1024.0 if binary else 1000.0) ** _PREFIXES.index(prefix.lower())
        return float(amount) * scale / (1 if unit == "B" else 8)
    raise ValueError(f"{quoted(text)} is not a bandwidth; write it like 100MB/s or 1Gbit/s")
