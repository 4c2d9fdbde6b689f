import os
import signal

import hypothesis
import pytest

from tests.fixtures import daemon, home, shared  # noqa: F401
from tests.remote.support import Cluster
from tests.support import NO_NAMESPACES, ROOT, ordinary_home, require_landlock

for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "SHADOWD_HOME", "NO_COLOR"):
    os.environ.pop(name, None)
os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GRPC_ENABLE_FORK_SUPPORT": "0"}

for tool in ("go", "grpcurl", "sandbox"):  # from `make tools`
    os.environ["PATH"] += f"{os.pathsep}{ROOT}/.cache/{tool}/bin"

# A shell's background job ignores Ctrl-C, and would pass that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

_QUIET = {"deadline": None, "database": None, "suppress_health_check": list(hypothesis.HealthCheck)}
hypothesis.settings.register_profile("quick", derandomize=True, max_examples=150, **_QUIET)
hypothesis.settings.register_profile("long", max_examples=20_000, **_QUIET)
hypothesis.settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def able():
    """A daemon without privileges."""
    yield from ordinary_home()


@pytest.fixture
def own():
    """The same, for this test alone."""
    yield from ordinary_home()


@pytest.fixture(scope="session")
def unable():
    """A daemon without any sandbox."""
    yield from ordinary_home(setup=NO_NAMESPACES, config='sandbox.backend = "bubblewrap"')


@pytest.fixture(scope="session")
def landlocked():
    """A daemon that has to choose Landlock."""
    require_landlock()
    yield from ordinary_home(setup=NO_NAMESPACES)


@pytest.fixture(scope="session")
def cluster():
    """A scheduler, two workers and a daemon."""
    with Cluster('send = ["named"]\nenv = ["NAMED"]\n') as made:
        yield made.start()


@pytest.fixture
def ws(tmp_path):
    (tmp_path / "ws").mkdir()
    return tmp_path / "ws"
