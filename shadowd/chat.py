"""The one call to a language model, through any OpenAI-compatible endpoint."""

import asyncio
import importlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from shadowd.settings import ModelSettings
from shadowd.tasks import in_thread

if TYPE_CHECKING:
    import openai

# Besides OpenAI's word, those of compatible servers. Any other reason has cut the answer short.
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|(?:prompt|input) is too long|request too large"
    r"|maximum (?:number of tokens|model length|prompt length)|reduce the length",
    re.IGNORECASE,
)
_RETRIES, _NEW_STARTS = 4, 2
_LONGEST = 2 << 20

Tell = Callable[[str], None]


class NoAnswer(Exception):
    """Its text is a clause, and never holds the key."""

    def __init__(self, why: str, hint: str = "") -> None:
        super().__init__(why)
        self.hint = hint


class TooLong(NoAnswer):
    """The question does not fit into the model's context."""


class _Interrupted(NoAnswer):
    """A stream broke off, which the library does not try again."""


@dataclass(slots=True)
class Answer:
    text: str = ""
    reason: str = ""
    """Why it ended."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Both are 0 if the endpoint does not count."""

    @property
    def finished(self) -> bool:
        return self.reason in _FINISHED

    @property
    def filtered(self) -> bool:
        return self.reason == "content_filter"


async def ask_once(model: ModelSettings, system: str, question: str) -> str:
    answer = await _call(model, system, question, None)
    if not answer.text or not answer.finished:
        raise NoAnswer("the model's answer is empty or cut off")
    return answer.text


async def stream(model: ModelSettings, system: str, question: str, tell: Tell) -> Answer:
    """Waits and tries again where that can help. `tell` hears how it is going."""
    for _ in range(_NEW_STARTS):
        try:
            return await _call(model, system, question, tell)
        except _Interrupted:
            tell("asking again, as the answer broke off")
            await asyncio.sleep(0.5)
    return await _call(model, system, question, tell)


async def _call(model: ModelSettings, system: str, question: str, tell: Tell | None) -> Answer:
    await in_thread(importlib.import_module, "openai")  # it takes about a second
    import openai

    if not (model.api_key.isascii() and model.api_key.isprintable()):
        raise NoAnswer("the model's key holds characters that no key has", "Copy it again.")
    texts = {"system": system, "user": question.encode(errors="replace").decode()}
    messages = [{"role": role, "content": text} for role, text in texts.items()]
    request: dict[str, Any] = {"model": model.model, "messages": messages}
    if model.max_tokens:
        request["max_completion_tokens" if _is_openai(model) else "max_tokens"] = model.max_tokens
    try:
        async with asyncio.timeout(model.timeout), await in_thread(_client, model, tell) as client:
            if tell:
                return await _streamed(client, request, tell)
            return _whole((await client.chat.completions.create(**request)).to_dict(warnings=False))
    except TimeoutError:
        why = f"the model gave no answer in {model.timeout:g} s"
        raise NoAnswer(why, "Raise its `timeout` in config.toml.") from None
    except openai.OpenAIError as error:
        raise _failure(model, error) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        hint = "Check its base_url, which mostly ends in /v1."
        raise NoAnswer("the endpoint's reply is not a chat completion", hint) from None


def _is_openai(model: ModelSettings) -> bool:
    return urlsplit(model.base_url).hostname == "api.openai.com"


def _client(model: ModelSettings, tell: Tell | None) -> "openai.AsyncOpenAI":
    """It blocks. The library retries 408, 409, 429 and 5xx, and keeps to Retry-After."""
    import openai

    async def stop_where_waiting_is_useless(response: Any) -> None:
        if response.status_code in (429, 500):
            body = (await response.aread()).decode(errors="replace")
            if "insufficient_quota" in body or _TOO_LONG.search(body):
                response.headers["x-should-retry"] = "false"

    def on_retry(event: Any) -> None:
        cause = f"status {event.status_code}" if event.status_code else "a failed connection"
        if tell:
            tell(f"waiting {event.planned_delay:.1f} s after {cause}")

    # The library would send what OPENAI_* variables hold to any endpoint.
    ambient = re.findall(r"^\s*([^:\s]+)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.M)
    unwanted = () if _is_openai(model) else (*ambient, "OpenAI-Organization", "OpenAI-Project")
    headers: dict[str, Any] = {n: openai.omit for n in unwanted if n.lower() != "authorization"}
    key = model.api_key or "none"
    is_local = urlsplit(model.base_url).hostname in ("localhost", "127.0.0.1", "::1")
    hooks = {"response": [stop_where_waiting_is_useless]}
    return openai.AsyncOpenAI(
        base_url=model.base_url,
        api_key=key,
        default_headers=headers | {"Authorization": f"Bearer {key}"},
        timeout=openai.Timeout(None, connect=10),
        max_retries=_RETRIES if tell else 0,
        on_retry=on_retry,
        http_client=openai.DefaultAsyncHttpxClient(event_hooks=hooks, trust_env=not is_local),
    )


def _whole(reply: Any) -> Answer:
    choice, answer = reply["choices"][0], Answer()
    delta = choice | {"delta": choice["message"]}
    _add(answer, reply | {"choices": [delta]})
    answer.reason = answer.reason or "stop"
    return answer


def _add(answer: Answer, chunk: Any) -> int:
    """Gives the characters that have come, those of the model's reasoning included."""
    if usage := chunk.get("usage"):
        answer.input_tokens = max(int(usage.get("prompt_tokens") or 0), 0)
        answer.output_tokens = max(int(usage.get("completion_tokens") or 0), 0)
    choice = (chunk.get("choices") or [{}])[0]
    delta = choice.get("delta") or {}
    answer.text += delta.get("content") or ""
    if delta.get("refusal"):
        answer.reason = "content_filter"
    answer.reason = answer.reason or choice.get("finish_reason") or ""
    return sum(len(delta.get(key) or "") for key in ("content", "reasoning", "reasoning_content"))


async def _streamed(client: "openai.AsyncOpenAI", request: dict[str, Any], tell: Tell) -> Answer:
    import openai

    create, answer, size = client.chat.completions.create, Answer(), 0
    try:
        chunks = await create(**request, stream=True, stream_options={"include_usage": True})
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        if "stream_options" not in error.message:
            raise
        chunks = await create(**request, stream=True)
    async with chunks:
        if "event-stream" not in chunks.response.headers.get("content-type", "event-stream"):
            return _whole(json.loads(await chunks.response.aread()))
        try:
            async for chunk in chunks:
                if (size := size + _add(answer, chunk.to_dict(warnings=False))) > _LONGEST:
                    return Answer(answer.text, "length")
                tell(f"answering ({size:,} characters)")
        except openai.APIConnectionError:
            pass
    if not answer.reason:
        raise _Interrupted("the model's answer broke off", "Try again.")
    return answer


def _failure(model: ModelSettings, error: Exception) -> NoAnswer:
    import openai

    body = getattr(error, "body", None)
    said = body.get("message", body) if isinstance(body, dict) else body or error.__cause__ or error
    text = " ".join(str(said).replace(model.api_key or "\0", "[the key]").split())[:300].rstrip(".")
    host = urlsplit(model.base_url).netloc.rpartition("@")[2]
    if isinstance(error, openai.APIConnectionError):
        return NoAnswer(f"{host} cannot be reached ({text})", "Start it, or correct its base_url.")
    status = getattr(error, "status_code", 0)
    why = f"{host} answered with status {status}" if status else f"{host} reported an error"
    if status == 401:  # its text may hold a part of the key
        return NoAnswer(f"{why}, as it does not take the key", "Check api_key or api_key_env.")
    why += f" ({text})"
    if status == 413 or _TOO_LONG.search(str(body)):
        return TooLong(why, "Name fewer files, or shorten the task.")
    if "insufficient_quota" in str(body):
        return NoAnswer(why, "Waiting does not help: check the account's credit and limits.")
    if status == 429 or status >= 500:
        wait = getattr(error, "response").headers.get("retry-after", "")[:40]  # noqa: B009
        return NoAnswer(why, f"Try again later{wait and f' (Retry-After: {wait})'}.")
    if not status:
        return _Interrupted(why, "Try again.")
    return NoAnswer(why, "Check its base_url and model in config.toml.")
