"""The scripts that keep tsc and eslint loaded."""

import shutil
from pathlib import Path

from shadowd.lint.place import Environment
from shadowd.lint.resident import Start
from shadowd.paths import RelPath
from shadowd.sandbox.environment import programs


def node_start(script: str, program: str, folder: RelPath, environment: Environment) -> Start:
    """The script gets the program that it stands in for as its argument."""
    here = Path(__file__).parent
    node = shutil.which("node", path=environment["PATH"]) or "node"
    reads = [here, *programs(environment, program)]
    return Start([node, str(here / script), program], folder, environment, reads)
