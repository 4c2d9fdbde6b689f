"""The one call to a language model, through any OpenAI-compatible endpoint."""

import asyncio
import importlib
from urllib.parse import urlsplit

from shadowd.settings import RepairSettings
from shadowd.tasks import in_thread

# Besides OpenAI's word, those of compatible servers. Any other reason has cut the answer short.
_FINISHED = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence")


class NoAnswer(Exception):
    pass


async def ask(settings: RepairSettings, system: str, question: str) -> str:
    try:
        await in_thread(importlib.import_module, "openai")  # it takes about a second
    except ImportError:
        raise NoAnswer("the `repair` extra of shadow-workspace is not installed") from None
    import openai

    try:
        # The library would send what OPENAI_* variables hold to any endpoint.
        async with (
            asyncio.timeout(settings.timeout),
            openai.AsyncOpenAI(
                base_url=settings.base_url, api_key=settings.api_key or "none", max_retries=0
            ) as client,
        ):
            if urlsplit(settings.base_url).hostname != "api.openai.com":
                client.organization = client.project = None
            reply = await client.chat.completions.create(
                model=settings.model,
                messages=[
                    {"role": "system", "content": system},
                    {"role": "user", "content": question},
                ],
            )
        choice = reply.choices[0]
        text, finished = choice.message.content, choice.finish_reason in _FINISHED
    except TimeoutError:
        raise NoAnswer(f"the model gave no answer in {settings.timeout:g} s") from None
    except openai.APIStatusError as error:  # its text may repeat the key
        raise NoAnswer(f"the model's endpoint answered with status {error.status_code}") from None
    except openai.OpenAIError as error:
        raise NoAnswer(f"the model's endpoint could not be used ({error})") from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise NoAnswer("the endpoint's reply is not a chat completion") from None
    if not isinstance(text, str) or not finished:
        raise NoAnswer("the model's answer is empty or cut off")
    return text
