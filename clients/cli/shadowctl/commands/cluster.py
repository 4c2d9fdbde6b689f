"""cluster."""

import argparse
import json
import re
import shlex
from pathlib import Path

from shadowctl import arguments as shared
from shadowctl.exits import UsageError
from shadowctl.invocation import Invocation
from shadowd_client.places import Places

_AUTHORITY, _CERTIFICATE, _KEY, _CONFIG = "ca.pem", "member.pem", "member.key", "dask.yaml"
# Dask's HTTP ports open even without a dashboard, and ask for no certificate.
_NO_HTTP = "--no-dashboard --dashboard-address 127.0.0.1:0"
_DASK_SETTINGS = f"""\
distributed:
  comm:
    require-encryption: true
    tls:
      ca-file: {_AUTHORITY}
      scheduler: {{cert: {_CERTIFICATE}, key: {_KEY}}}
      worker: {{cert: {_CERTIFICATE}, key: {_KEY}}}
      client: {{cert: {_CERTIFICATE}, key: {_KEY}}}
  scheduler:
    worker-ttl: 60s
    http: {{routes: []}}
  worker:
    http: {{routes: []}}
"""


def register(commands: shared.Commands) -> None:
    summary = "make the certificates of a cluster for --on, and say how to start it"
    parser = shared.command(commands, "cluster", _cluster, summary)
    parser.add_argument("name", metavar="NAME", type=_name, help="what --on will call it")
    text = "the scheduler's machine, as the others reach it; by default 127.0.0.1"
    parser.add_argument("--host", type=_host, default="127.0.0.1", help=text)
    parser.add_argument("--port", type=shared.port, default=8786, help="by default 8786")
    text = "how many commands each worker runs at once; by default one for each of its cores"
    parser.add_argument("--slots", type=shared.positive, metavar="N", help=text)


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,39}", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not up to 40 letters, digits, - and _")
    return text


def _host(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*|\[[\da-fA-F:]+\]", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not like build1, 10.0.0.5 or [fd00::5]")
    return text


def _cluster(arguments: argparse.Namespace, invocation: Invocation) -> None:
    config, name = Places.find().config, arguments.name
    folder = config.parent / "clusters" / name
    if is_new := not folder.exists():
        _make(folder)
    address, dask = f"tls://{arguments.host}:{arguments.port}", f"DASK_CONFIG={_CONFIG} dask"
    scheduler = f"{dask} scheduler --host {shlex.quote(address)} {_NO_HTTP}"
    worker = f"{dask} worker {shlex.quote(address)} --no-nanny --memory-limit 0 {_NO_HTTP}"
    worker += f" --nthreads {arguments.slots}" if arguments.slots else ""
    files = {"ca": _AUTHORITY, "certificate": _CERTIFICATE, "key": _KEY}
    values = {"address": address} | {key: f"clusters/{name}/{file}" for key, file in files.items()}
    settings = [f"[remotes.{name}]", *(f"{key} = {json.dumps(v)}" for key, v in values.items())]
    lines = [
        f"The certificates {'are' if is_new else 'were already'} in {folder}",
        "Whoever has that folder can run code on the cluster, and on this machine.",
        "Copy it to each machine, and install shadow-workspace[remote] there.",
        *("", f"In that folder on {arguments.host}, start the scheduler:", f"  {scheduler}"),
        *("", "In that folder on each machine, start a worker:", f"  {worker}"),
        *("", f"Add this to {config}, then run `shadowctl restart` and `shadowctl doctor`:"),
        *(f"  {line}" for line in settings),
    ]
    found = {"folder": str(folder), "scheduler": scheduler, "worker": worker}
    invocation.result(found | {"settings": "\n".join([*settings, ""])}, lines)


def _make(folder: Path) -> None:
    """All files appear at once, or none."""
    import tempfile

    try:
        from shadowctl.certificates import new_cluster
    except ImportError:
        hint = "Install shadow-workspace with its `remote` extra: `pipx install '.[remote]'`."
        raise UsageError("The package cryptography is not installed.", hint) from None
    names = _AUTHORITY, _CERTIFICATE, _KEY, _CONFIG
    try:
        folder.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.parent.mkdir(0o700, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        for name, data in zip(names, (*new_cluster(), _DASK_SETTINGS.encode()), strict=True):
            (draft / name).touch(0o600)
            (draft / name).write_bytes(data)
        draft.rename(folder)
    except OSError as error:
        hint = "Make the folder above it writable, or set SHADOWD_HOME."
        raise UsageError(f"{folder} cannot be made: {error.strerror}.", hint) from None
