import pytest

from tests.ask.support import FILES, KEY
from tests.stand_in import StandIn
from tests.support import BIN, Home, as_ordinary_user, repository, require

AMBIENT = ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY")


@pytest.fixture(scope="session")
def asking():
    """A daemon without privileges, among the variables of someone's OpenAI account."""
    require("bwrap")
    home = Home(as_ordinary_user())
    home.env |= dict.fromkeys(AMBIENT, "ambient") | {"PATH": f"{BIN}:{home.env['PATH']}"}
    home.env["OPENAI_CUSTOM_HEADERS"] = "authorization: ambient\nX-Key: ambient"
    yield home.start()
    home.remove()


@pytest.fixture
def model(asking):
    """The settings and the key come after the daemon's start, as they do for a new user."""
    with StandIn() as server:

        def configure(more=""):
            table = f'base_url = "{server.url}"\nformat = "pairs"\n'
            one = f'[models.one]\n{table}api_key_env = "ONE"\n{more}\n'
            asking.configure(f"{one}[models.two]\n{table}[models.three]\n{table}")

        configure()
        server.configure = configure
        yield server
    asking.daemon.close_all()


@pytest.fixture
def shop(ws):
    return repository(ws, FILES)


@pytest.fixture
def ask(asking, model, shop):
    def ask(*words, status=0):
        return asking.json("ask", *words, cwd=shop, env={"ONE": KEY}, status=status)

    return ask
