"""Which model each rival gets."""

import itertools
from collections.abc import Mapping, Sequence

from shadowd.errors import Code, ShadowError
from shadowd.settings import ModelSettings


def choose(
    known: Mapping[str, ModelSettings], names: Sequence[str], rivals: int
) -> list[tuple[str, ModelSettings]]:
    """The named ones take turns. Without a name it is the first in the settings."""
    for name in (names := names or list(known)[:1]):
        if name not in known:
            hint = f"config.toml has {', '.join(known) or 'none'}."
            raise ShadowError(Code.NO_MODEL, f"There is no model {name[:80]!r}.", hint)
        if (model := known[name]).api_key_env and not model.api_key:
            message = f"The key for {name} is to be in {model.api_key_env}, which is not set."
            raise ShadowError(Code.NO_MODEL, message, "Set that variable.")
    if 0 < rivals < len(names):
        message = f"{len(names)} models are named, but --rivals is {rivals}."
        raise ShadowError(Code.BAD_ARGUMENT, message, "Leave it out for one rival each.")
    turns = itertools.islice(itertools.cycle(names), rivals or len(names))
    return [(name, known[name]) for name in turns]


def without_keys(
    variables: Mapping[str, str], known: Mapping[str, ModelSettings]
) -> dict[str, str]:
    """For the tests, which run what the model wrote."""
    keys = {model.api_key for model in known.values()} - {""}
    named = {model.api_key_env for model in known.values()}
    return {k: v for k, v in variables.items() if k not in named and not (v in keys and len(v) > 7)}
