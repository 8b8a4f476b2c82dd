"""The files that shaped a study's jobs, with their hashes."""

from contextlib import suppress
from pathlib import Path

from psesweep.model.sweep import Sweep
from psesweep.store.inputs import Inputs, digest_of
from psesweep.store.metadata import Provenance


def provenance(before: Provenance, sweep: Sweep, inputs: Inputs, signature: str) -> Provenance:
    """A version that has been replaced stays listed, because jobs may have run with it."""
    hashes = {}
    own_templates = sorted((sweep.folder / "templates").glob("psesweep.*.j2"))
    if own_templates:  # these may include their neighbours
        own_templates = sorted((sweep.folder / "templates").rglob("*.j2"))
    for path in filter(None, (sweep.file, *sweep.sources, *own_templates)):
        with suppress(OSError):
            hashes[_name(path, sweep)] = digest_of(path)
    hashes |= {_name(each.path, sweep): each.digest for each in inputs.found()}
    known = [*before.earlier_hashes, *before.hashes.items()]
    earlier = dict.fromkeys((n, digest) for n, digest in known if hashes.get(n) != digest)
    return Provenance(inputs.texts, signature, hashes, list(earlier), inputs.digests)


def _name(path: Path, sweep: Sweep) -> str:
    return str(path.relative_to(sweep.folder) if path.is_relative_to(sweep.folder) else path)
