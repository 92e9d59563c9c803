"""Scoregate's client for Python 3.8 and newer. One file, with no dependencies.

    gate = Client("http://127.0.0.1:7420", "support", fallback={"id": "v1"})
    reply = gate.run(user_id, messages, lambda call: answer(call.messages, call.config))

No method waits on the network, except that ready, flush and close wait up to their timeout. None raises, except
that run and run_async raise what their handler does.
"""

from __future__ import annotations

import asyncio
import atexit
import base64
import codecs
import collections
import collections.abc
import contextlib
import contextvars
import copy
import dataclasses
import datetime
import enum
import inspect
import json
import logging
import math
import multiprocessing.util
import os
import random
import re
import struct
import threading
import time
import traceback
import urllib.error
import urllib.parse
import urllib.request
import uuid
from typing import (
    Any,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Literal,
    Mapping,
    NamedTuple,
    Sequence,
    TypedDict,
    TypeVar,
    cast,
    overload,
)

WAIT_SECONDS = 25
POLL_TIMEOUT = WAIT_SECONDS + 5
# A proxy may answer at once instead of holding the request. Polls that bring no change are this far apart.
MIN_POLL_GAP = 1
# A canary that the server cannot roll back is not served for longer than this.
STALE_SECONDS = 300
# Below this the clock measures the scheduler, which is slower for an unseen answer and would trip the guardrail.
LEAST_LATENCY_MS = 10
GATHER_SECONDS = 0.25
SEND_COUNTS_SECONDS = 1
SEND_TIMEOUT = 10
# A record is blamed once it has failed twice in a row, and another has then passed twice, this many times.
BLAME_ROUNDS = 3
BATCH_RECORDS = 500
BATCH_BYTES = 1_000_000
SMALLEST_BATCH_BYTES = 32_000
BUFFER_RECORDS = 20_000
BUFFER_BYTES = 32_000_000
MAX_ERRORS = 20
ERROR_LENGTH = 4000
MAX_FRAMES = 80
MAX_CAUSES = 3
TRANSCRIPT_BYTES = 400_000
# Bytes up to this size may be a text document, which the judges are shown.
MAX_BYTES = 100_000
# A JSON string that is all base64, with capitals and digits near its start.
LONG_BASE64 = re.compile(r'(?<!\\)"(?:data:[\w/+.-]+;base64,)?(?=[^"]{0,200}[A-Z])(?=[^"]{0,200}\d)[\w+/=-]{10000,}"')
# How many levels and values of a record are read. An SDK's object can refer to every object of a program.
MAX_DEPTH = 50
MAX_VALUES = 200_000
REPLY_TIMEOUT = 600
CHECK_TIMEOUTS_SECONDS = 0.25
# A request that finds this many pairs under way in its process makes none.
MAX_PAIRS_AT_ONCE = 4
# An unseen answer fails past this many characters, with one more for each chunk of a stream.
FLOOD_SIZE = 1_000_000
# A stream that never waits would keep the event loop, or the interpreter, from every user's reply.
CHUNKS_IN_TURN = 200
REMEMBERED_SUBJECTS = 100_000
# A larger float has lost its last digits.
MAX_SAFE_INTEGER = 2**53 - 1
LOOP_ENDED = "its event loop stopped first. Call run_async on a loop that goes on, or call run"
ROLES = ("assistant", "model", "tool", "user", "system")

_Arm = Literal["baseline", "canary"]
_Group = Literal["drawn", "first", "never"]
_Reply = TypeVar("_Reply")
_Chunk = TypeVar("_Chunk")


class _Assigned(NamedTuple):
    variant: str
    arm: _Arm
    config: Any
    sample_rate: float


class Assignment(_Assigned):
    """The variant that serves a subject. It unpacks into variant, arm, config and sample_rate."""

    # Set while the rollout's policy has an audience.
    audience: _Group | None = None


class _Split(TypedDict):
    """The server's answer to GET /split. Only the fields that the client reads are listed."""

    revision: int
    baseline: dict[str, Any]
    canary: dict[str, Any] | None
    weight: float
    salt: str
    sampling: dict[_Arm, float]
    judging: dict[str, Any] | None
    audience: dict[str, dict[str, list[str]]] | None
    shadow: dict[str, Any] | None


@dataclasses.dataclass
class _Outbox:
    """The records that wait for one route. Each has its own thread, so one that is stuck holds up no other."""

    path: str
    queue: list[bytes] = dataclasses.field(default_factory=list)
    sent: int = 0
    hurry: threading.Event = dataclasses.field(default_factory=threading.Event)

    def added(self) -> int:
        return self.sent + len(self.queue)


@dataclasses.dataclass
class _Tally:
    """How often each arm was assigned under one split. The server adds what is new since this sender's last counts."""

    sender: str
    salt: str
    weight: float
    assigned: dict[_Arm, int]
    # The sum of the counts that were last sent.
    sent: int = 0


def murmur3(text: str) -> int:
    """MurmurHash3 (x86, 32 bits, seed 0) of the text's UTF-8 bytes."""

    def times(value: int, factor: int) -> int:
        return (value * factor) & 0xFFFFFFFF

    def rotate(value: int, bits: int) -> int:
        return (value << bits | value >> (32 - bits)) & 0xFFFFFFFF

    def scramble(block: int) -> int:
        return times(rotate(times(block, 0xCC9E2D51), 15), 0x1B873593)

    data = text.encode("utf-8", "replace")
    whole = len(data) - len(data) % 4
    value = 0
    for (block,) in struct.iter_unpack("<I", data[:whole]):
        value = (rotate(value ^ scramble(block), 13) * 5 + 0xE6546B64) & 0xFFFFFFFF
    value ^= scramble(int.from_bytes(data[whole:], "little")) ^ len(data)
    value = times(value ^ value >> 16, 0x85EBCA6B)
    value = times(value ^ value >> 13, 0xC2B2AE35)
    return value ^ value >> 16


def position(salt: str, key: object) -> float:
    """A fixed place in [0, 1) for a key under a salt."""
    return murmur3(f"{salt}:{key}") / 2**32


def is_sampled(interaction_id: object, sample_rate: float) -> bool:
    """Whether an interaction is in the judged sample."""
    return position("sample", interaction_id) < sample_rate


def _arm_of_variant(split: Mapping[str, Any], variant: str) -> _Arm | None:
    """The arm of a variant, or of a pod's label, while the split has two."""
    arms: list[_Arm] = ["baseline", "canary"] if split["canary"] else []
    labels = split.get("podLabels") or {}
    return next((arm for arm in arms if variant in (split[arm]["id"], labels.get(arm))), None)


def _group_of(audience: Mapping[str, Mapping[str, list[str]]], attributes: Mapping[str, object]) -> _Group:
    """One rule that matches is enough. never wins, and also takes a subject that it cannot rule out."""
    for name, patterns in audience.get("never", {}).items():
        texts = _texts_of(attributes.get(name))
        if texts is None or _matches_any(patterns, texts):
            return "never"
    for name, patterns in audience.get("first", {}).items():
        if _matches_any(patterns, _texts_of(attributes.get(name)) or []):
            return "first"
    return "drawn"


def _texts_of(attribute: object) -> list[str] | None:
    """None if the attribute is missing, empty or of another type."""
    texts = []
    for given in attribute if isinstance(attribute, (list, tuple, set, frozenset)) else [attribute]:
        value = given.value if isinstance(given, enum.Enum) else given
        if isinstance(value, float) and value.is_integer() and abs(value) <= MAX_SAFE_INTEGER:
            texts.append(str(int(value)))
        elif isinstance(value, (str, int, uuid.UUID)) and value != "":
            texts.append(str(value).lower())
        else:
            return None
    return texts


def _matches_any(patterns: list[str], texts: list[str]) -> bool:
    return any(_matches(pattern.lower(), text) for pattern in patterns for text in texts)


def _matches(pattern: str, text: str) -> bool:
    """A * stands for any text. It uses no regular expression, whose backtracking a long attribute could make slow."""
    if "*" not in pattern:
        return pattern == text
    start, *middle, end = pattern.split("*")
    if not text.startswith(start):
        return False
    place = len(start)
    for part in middle:
        found = text.find(part, place)
        if found < 0:
            return False
        place = found + len(part)
    return text.endswith(end) and len(text) - len(end) >= place


class ReplyTimeout(Exception):
    """Reported for a reply that has not ended in time. This and the next three are never raised."""


class EmptyReply(Exception):
    pass


class ReplyTooLong(Exception):
    pass


class ReplyCancelled(Exception):
    pass


class Call:
    """What a handler is given, for one answer. That ends once: with its reply, its error or its timeout."""

    def __init__(self, variant: str, config: Any, messages: Any, id: object, is_sampled: bool, is_shadow: bool) -> None:
        self.variant = variant
        self.config = config
        self.id = id
        # Whether your own judge should score this reply.
        self.is_sampled = is_sampled
        # No user will see this answer.
        self.is_shadow = is_shadow
        # Set when the time is up, or nobody reads the answer any more.
        self.signal = threading.Event()
        self._messages = messages
        self._took_messages = False
        self._notes: dict[str, Any] = {}
        self._errors: list[object] = []
        # The time in which a stream waits for its reader is not the variant's, so the clock stands still then.
        self._running_since: float | None = time.monotonic()
        self._seconds = 0.0
        self._deadline = math.inf
        # It is abandoned when its reader left before the end, which leaves no whole reply.
        self._ending: Literal["replied", "failed", "abandoned"] | None = None
        # The reply as chat messages, if they could be read.
        self._answer: list[object] | None = None
        # Nothing refers to its stream any more. A finalizer may take no lock, so another thread ends it.
        self._is_dropped = False
        self._on_end: Callable[[Call], object] = lambda _: None
        self._lock = threading.Lock()

    @property
    def messages(self) -> Any:
        """The request's messages. An unseen answer gets them as they were when run was called."""
        self._took_messages = True
        return self._messages

    def note(
        self,
        *,
        model: str | None = None,
        tokens: float | None = None,
        cost: float | None = None,
        metrics: Mapping[str, object] | None = None,
        errors: object = (),
        status: int | None = None,
        failed: bool | None = None,
        reply: object = None,
        transcript: Iterable[object] | None = None,
    ) -> None:
        """Adds to the reply's record. reply, or a whole transcript, stands in for what the handler returns."""
        facts = {"model": model, "tokens": tokens, "cost": cost, "status": status, "failed": failed, "reply": reply}
        self._notes.update({name: value for name, value in facts.items() if value is not None})
        if transcript is not None:
            self._notes["transcript"] = list(transcript)
        if metrics:
            self._notes["metrics"] = {**self._notes.get("metrics", {}), **metrics}
        self._errors = (self._errors + _as_list(errors))[:MAX_ERRORS]

    def _take(self, reply: object) -> Any:
        """Ends with what the handler returned or, for a stream, gives one that ends it."""
        if isinstance(reply, collections.abc.AsyncIterator):
            return AsyncStream(reply, _StreamText(self))
        if isinstance(reply, collections.abc.Iterator):
            return Stream(reply, _StreamText(self))
        self._finish(lambda: _read_reply(reply))
        return reply

    def _finish(self, read: Callable[[], list[object] | None]) -> None:
        try:
            answer = _read_reply(self._notes["reply"]) if "reply" in self._notes else read()
            if self.is_shadow:
                self._check_size(len(json.dumps(_to_plain(answer), ensure_ascii=False)))
        except Exception:
            answer = None
        is_explained = self._notes.get("failed") or ("transcript" in self._notes and "reply" not in self._notes)
        if answer == [] and not is_explained:
            self._fail(EmptyReply("the reply was empty"))
        else:
            self._end("replied", answer=answer)

    def _check_size(self, size: int) -> None:
        if self.is_shadow and size > FLOOD_SIZE:
            self._stop(ReplyTooLong("the reply went on past a million characters"))

    def _stop(self, error: Exception) -> None:
        self._fail(error)
        self.signal.set()

    def _fail(self, error: BaseException) -> None:
        # While the interpreter exits, thread pools and the like refuse work, which is no fault of the variant's.
        if self.is_shadow and not threading.main_thread().is_alive():
            self._abandon()
        self._end("failed", error=error)

    def _abandon(self, was_waiting: bool = False) -> None:
        """A reader who leaves before any answer counts as a failure, or a variant that hangs would look healthy."""
        if self._ending:
            return
        if was_waiting:
            self.note(failed=True, errors=ReplyCancelled("its reader left before any answer came"))
        self._end("abandoned")
        self.signal.set()

    def _stop_clock(self) -> None:
        since, self._running_since = self._running_since, None
        if since is not None:
            self._seconds += time.monotonic() - since

    def _end(
        self,
        ending: Literal["replied", "failed", "abandoned"],
        answer: list[object] | None = None,
        error: BaseException | None = None,
    ) -> None:
        with self._lock:
            if self._ending:
                return
            self._ending = ending
        self._answer = answer
        self._errors = [error, *self._errors] if error is not None else self._errors
        self._stop_clock()
        self._on_end(self)


class _Piece(NamedTuple):
    """What one chunk adds to a reply."""

    text: object = None
    # Names and inputs. A name begins a tool call, and an input adds to the newest one's.
    calls: Sequence[tuple[object, object]] = ()
    # Some SDKs do not raise when the stream breaks.
    error: object = None


class _StreamText:
    """Gathers a stream into one message, and ends its call."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._texts: list[str] = []
        self._tool_calls: list[dict[str, str]] = []
        self._size = 0
        self._is_understood = False
        call._stop_clock()

    def start_reading(self) -> None:
        self.call._running_since = time.monotonic()

    def add(self, chunk: object) -> None:
        self.call._stop_clock()
        self._size += 1
        piece = None
        # An SDK's property can raise, as Gemini's text does for a chunk that has none.
        with contextlib.suppress(Exception):
            piece = _Piece(self._decoder.decode(chunk)) if isinstance(chunk, bytes) else _piece_of(chunk)
        if piece is not None:
            self._add_piece(piece)
        self.call._check_size(self._size)

    def finish(self) -> None:
        self.call._finish(self._reply)

    def cancel(self) -> None:
        self.call._abandon(was_waiting=self.call._running_since is not None and self._reply() == [])

    def _add_piece(self, piece: _Piece) -> None:
        self._is_understood = True
        text = self._kept(piece.text)
        if text:
            self._texts.append(text)
        for given_name, given_input in piece.calls:
            name = self._kept(given_name)
            if name:
                self._tool_calls.append({"name": name, "arguments": ""})
            if self._tool_calls:
                self._tool_calls[-1]["arguments"] += self._kept(given_input)
        if piece.error:
            self.call._fail(RuntimeError(_field(piece.error, "message") or "the stream reported an error"))

    def _kept(self, value: object) -> str:
        if not isinstance(value, str):
            return ""
        self._size += len(value)
        return value if self._size - len(value) < TRANSCRIPT_BYTES else ""

    def _reply(self) -> list[object] | None:
        if self._size > 0 and not self._is_understood:
            return None
        message: dict[str, object] = {"role": "assistant", "content": "".join(self._texts)}
        if self._tool_calls:
            message["tool_calls"] = [{"type": "function", "function": called} for called in self._tool_calls]
        return _as_reply([message])


class Stream(Iterator[_Chunk]):
    """A handler's chunks. It is no generator, which would not hear of a reader that stops before the first."""

    def __init__(self, source: Iterator[_Chunk], text: _StreamText) -> None:
        self._source = source
        self._text = text

    def __next__(self) -> _Chunk:
        self._text.start_reading()
        try:
            chunk = next(self._source)
        except StopIteration:
            self._text.finish()
            raise
        except BaseException as error:
            self._text.call._fail(error)
            raise
        self._text.add(chunk)
        return chunk

    def close(self) -> None:
        self._text.cancel()
        getattr(self._source, "close", lambda: None)()

    def __enter__(self) -> Stream[_Chunk]:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self._text.call._is_dropped = True


class AsyncStream(AsyncIterator[_Chunk]):
    def __init__(self, source: AsyncIterator[_Chunk], text: _StreamText) -> None:
        self._source = source
        self._text = text

    async def __anext__(self) -> _Chunk:
        self._text.start_reading()
        try:
            chunk = await self._source.__anext__()
        except StopAsyncIteration:
            self._text.finish()
            raise
        except asyncio.CancelledError:
            # This is how a web framework stops a stream whose user has left.
            self._text.cancel()
            raise
        except BaseException as error:
            self._text.call._fail(error)
            raise
        self._text.add(chunk)
        return chunk

    async def aclose(self) -> None:
        self._text.cancel()
        close = getattr(self._source, "aclose", None) or getattr(self._source, "close", None)
        if close:
            await _awaited(close())

    async def __aenter__(self) -> AsyncStream[_Chunk]:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        self._text.call._is_dropped = True


class _Request:
    """One call of run: the user's answer and, in a shadow step, the pair that follows it."""

    def __init__(
        self,
        client: Client,
        subject: object,
        messages: Sequence[object],
        *,
        attributes: Mapping[str, object] | None = None,
        shadow: object = False,
        timeout: float = REPLY_TIMEOUT,
        id: object = None,
        variant: str | None = None,
    ) -> None:
        if isinstance(messages, str):
            raise TypeError("run takes messages as a list of chat messages")
        self._client = client
        self._subject = subject
        self._messages = messages
        self._original = list(messages)
        self._asked = self._original
        self._timeout = float(timeout)
        self._at = datetime.datetime.now(datetime.timezone.utc)
        self._assignment = assignment = client._assign_request(subject, attributes, variant)
        self._is_dry_run = shadow is not True
        self._pair = uuid.uuid4().hex
        # The loop that the unseen answers are to run on, if any, and the one that is under way.
        self.loop: asyncio.AbstractEventLoop | None = None
        self._unseen: Call | None = None
        may_shadow = (shadow is True or callable(shadow)) and not variant and assignment.audience in (None, "drawn")
        self._canary = client._reserve_pair(self) if may_shadow else None
        if self._canary:
            self._copy_messages()
        own_id = uuid.uuid4().hex if id is None else id
        is_judged = bool(self._canary and not self._is_dry_run) or is_sampled(own_id, assignment.sample_rate)
        self.own = Call(assignment.variant, assignment.config, messages, own_id, is_judged, False)

    def start(self, finish_pair_later: Callable[[], object]) -> Call:
        def on_end(call: Call) -> None:
            is_half = self._canary is not None and not self._is_dry_run and call._ending != "abandoned"
            self._send(call, self._pair if is_half else None)
            if self._canary and (is_half or self._is_dry_run):
                self._client._start_pair(self)
                try:
                    finish_pair_later()
                except RuntimeError:
                    self.give_up("its event loop has closed, or no thread could be started")
            elif self._canary:
                self.release()

        return self._client._watch(self.own, self._timeout, on_end)

    def unseen_calls(self) -> Iterator[tuple[Call, threading.Event]]:
        """The calls that make the pair, each with an event for its end. The caller sees one out before the next."""
        baseline = self.own
        if self._is_dry_run and self._is_wanted():
            baseline, ended = self._start_unseen(self._assignment.variant, self._assignment.config)
            yield baseline, ended
        if not self._canary or not self._is_wanted() or baseline._ending == "abandoned":
            return
        # A handler that reads the caller's own list would now answer another request.
        has_changed = [id(one) for one in self._messages] != [id(one) for one in self._original]
        if has_changed and not baseline._took_messages:
            self.give_up("the messages changed after the reply. Take them from the handler's call.messages")
        else:
            yield self._start_unseen(self._canary["id"], self._canary.get("config"))

    def give_up(self, why: str) -> None:
        self._client._fault(RuntimeError(f"the canary did not answer, since {why}"))
        self.release()

    def release(self) -> None:
        """Gives its room back. It can be called again."""
        if self._unseen:
            self._unseen._abandon()
        self._client._end_pair(self)

    def _is_wanted(self) -> bool:
        return self in self._client._pairs and not self._client._closed.is_set()

    def _copy_messages(self) -> None:
        """Neither the user's answer nor an unseen one may change what the others are asked."""
        try:
            self._asked = copy.deepcopy(self._original)
        except Exception as error:
            self._canary = None
            self.give_up(f"the messages cannot be copied: {error!r}")

    def _start_unseen(self, variant: str, config: Any) -> tuple[Call, threading.Event]:
        ended = threading.Event()

        def on_end(call: Call) -> None:
            if call._ending != "abandoned":
                self._send(call, self._pair)
            ended.set()

        self._unseen = Call(variant, config, copy.deepcopy(self._asked), uuid.uuid4().hex, True, True)
        return self._client._watch(self._unseen, self._timeout, on_end), ended

    def _send(self, call: Call, pair: str | None) -> None:
        notes = call._notes
        is_whole = call._ending != "abandoned"
        transcript = notes.get("transcript")
        if transcript is None and call._answer and self._asked:
            transcript = self._asked + call._answer
        if call._ending == "replied" and call._answer is None and transcript is None:
            advice = "Return a text or a stream, or call note(reply=...)"
            self._client._fault(ValueError(f"run found no text in a reply, so it cannot be judged. {advice}"))
        configured = _field(call.config, "model")
        self._client.report(
            call.id,
            call.variant,
            subject=self._subject,
            at=self._at,
            model=notes.get("model", configured if isinstance(configured, str) else None),
            failed=call._ending == "failed" or notes.get("failed"),
            errors=call._errors,
            transcript=transcript if is_whole else None,
            latency_ms=max(LEAST_LATENCY_MS, round(1000 * call._seconds)) if is_whole else None,
            status=notes.get("status"),
            tokens=notes.get("tokens"),
            cost=notes.get("cost"),
            metrics=notes.get("metrics"),
            audience=self._assignment.audience,
            pair=pair,
            request=pair,
            shadow=call.is_shadow or None,
        )


def _in_thread(work: Callable[..., object], *arguments: object) -> None:
    """With the context variables of this thread."""
    run = contextvars.copy_context().run
    threading.Thread(target=run, args=(work, *arguments), name="scoregate", daemon=True).start()


def _answer_pair(request: _Request, handler: Callable[[Call], object]) -> None:
    """Each answer has a thread of its own, since one that hangs cannot be stopped."""
    try:
        for call, ended in request.unseen_calls():
            _in_thread(_answer_unseen, call, handler)
            ended.wait()
    finally:
        request.release()


def _answer_unseen(call: Call, handler: Callable[[Call], object]) -> None:
    try:
        reply = call._take(handler(call))
        if not isinstance(reply, Stream):
            return
        with reply:
            for count, _ in enumerate(reply, 1):
                if call._ending:
                    break
                if count % CHUNKS_IN_TURN == 0:
                    time.sleep(0.001)
    except BaseException as error:
        call._fail(error)


async def _answer_pair_async(request: _Request, handler: Callable[[Call], object]) -> None:
    for call, ended in request.unseen_calls():
        answering = asyncio.ensure_future(_answer_unseen_async(call, handler))
        try:
            while not ended.is_set():
                await asyncio.wait([answering], timeout=CHECK_TIMEOUTS_SECONDS)
        finally:
            answering.cancel()


async def _answer_unseen_async(call: Call, handler: Callable[[Call], object]) -> None:
    try:
        reply = call._take(await _awaited(handler(call)))
        count = 0
        while isinstance(reply, (Stream, AsyncStream)) and not call._ending:
            if isinstance(reply, AsyncStream):
                await reply.__anext__()
            else:
                next(reply, None)
            count += 1
            if count % CHUNKS_IN_TURN == 0:
                await asyncio.sleep(0.001)
    except Exception as error:
        call._fail(error)
    finally:
        # It was cancelled, as when the event loop closes, which is no fault of the variant's.
        call._abandon()


async def _awaited(result: object) -> object:
    return await result if inspect.isawaitable(result) else result


class Client:
    def __init__(
        self,
        url: str,
        agent: str,
        fallback: Mapping[str, Any],
        token: str | None = None,
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        """fallback, such as {"id": "v1", "config": {...}}, is served until a split has been fetched."""
        self._base = f"{url.rstrip('/')}/v1/agents/{urllib.parse.quote(agent, safe='')}"
        self._fallback = Assignment(fallback["id"], "baseline", fallback.get("config"), 0)
        self._token = token and token.strip()
        self._on_error = on_error or self._warn
        self._warned_at = -math.inf
        self._split: _Split | None = None
        self._since_confirmed: Callable[[], float] = lambda: math.inf
        self._closed = threading.Event()
        self._start()
        atexit.register(self.close)
        # The workers of multiprocessing skip atexit, and forget their parent's finalizers.
        self._close_with_worker()
        multiprocessing.util.register_after_fork(self, Client._close_with_worker)
        if hasattr(os, "register_at_fork"):
            # Threads do not survive a fork, and the parent sends what it had buffered.
            os.register_at_fork(after_in_child=self._start)

    def _start(self) -> None:
        """Starts with an empty buffer, no counts and new threads: at first, and again in the child after a fork."""
        self._interactions = _Outbox("/interactions")
        self._scores = _Outbox("/scores")
        self._tally: _Tally | None = None
        self._bytes = 0
        self._losses = 0
        self._losses_at_last_flush = 0
        self._changed = threading.Condition()
        self._calls: set[Call] = set()
        self._tasks: set[asyncio.Future[None]] = set()
        # The requests that have room for a pair, each with whether its user has had the reply.
        self._pairs: dict[_Request, bool] = {}
        # The group that each recent subject was last assigned in, so that a report need not repeat it.
        self._groups: collections.OrderedDict[str, _Group] = collections.OrderedDict()
        for work in (self._poll_split, self._keep_sending_counts, self._keep_ending_calls):
            threading.Thread(target=work, name="scoregate", daemon=True).start()
        for outbox in (self._interactions, self._scores):
            threading.Thread(target=self._send, args=(outbox,), name="scoregate", daemon=True).start()

    @overload
    def run(
        self,
        subject: object,
        messages: Sequence[object],
        handler: Callable[[Call], Iterator[_Chunk]],
        **options: Any,
    ) -> Stream[_Chunk]: ...

    @overload
    def run(
        self,
        subject: object,
        messages: Sequence[object],
        handler: Callable[[Call], _Reply],
        **options: Any,
    ) -> _Reply: ...

    def run(self, subject: object, messages: Sequence[object], handler: Callable[[Call], Any], **options: Any) -> Any:
        """Assigns a variant, calls the handler, and reports how that went. It returns and raises what the handler does.

        The options are attributes, shadow, timeout, id and variant. shadow lets a shadow step answer the request
        again: True says that the handler has no side effects, and a function is one that has none. variant is for a
        process that is one variant, as a pod is.
        """
        unseen = options["shadow"] if callable(options.get("shadow")) else handler
        if any(inspect.iscoroutinefunction(one) or inspect.isasyncgenfunction(one) for one in (handler, unseen)):
            raise TypeError("the handler or its dry run is async, so call run_async")
        request = _Request(self, subject, messages, **options)
        context = contextvars.copy_context()
        call = request.start(lambda: context.run(_in_thread, _answer_pair, request, unseen))
        try:
            return call._take(handler(call))
        except BaseException as error:
            call._fail(error)
            raise

    @overload
    async def run_async(
        self,
        subject: object,
        messages: Sequence[object],
        handler: Callable[[Call], AsyncIterator[_Chunk] | Awaitable[AsyncIterator[_Chunk]]],
        **options: Any,
    ) -> AsyncStream[_Chunk]: ...

    @overload
    async def run_async(
        self,
        subject: object,
        messages: Sequence[object],
        handler: Callable[[Call], Awaitable[_Reply]],
        **options: Any,
    ) -> _Reply: ...

    async def run_async(
        self, subject: object, messages: Sequence[object], handler: Callable[[Call], Any], **options: Any
    ) -> Any:
        """The same as run, for asyncio. Unseen answers are tasks of the running loop, which must outlast them."""
        unseen = options["shadow"] if callable(options.get("shadow")) else handler
        request = _Request(self, subject, messages, **options)
        request.loop = loop = asyncio.get_running_loop()
        context = contextvars.copy_context()

        def start_task() -> None:
            task = loop.create_task(_answer_pair_async(request, unseen))
            # The loop holds a task only weakly.
            self._tasks.add(task)
            task.add_done_callback(end_task)

        def end_task(task: asyncio.Future[None]) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                request.give_up(LOOP_ENDED)
            request.release()

        call = request.start(lambda: loop.call_soon_threadsafe(start_task, context=context))
        try:
            return call._take(await _awaited(handler(call)))
        except asyncio.CancelledError:
            call._abandon(was_waiting=True)
            raise
        except BaseException as error:
            call._fail(error)
            raise

    def assign(self, subject: object, attributes: Mapping[str, object] | None = None) -> Assignment:
        """The variant for a user or thread. It makes no request. Call it once for each reply that you report."""
        split = self._split
        if split is None:
            return self._fallback
        is_fresh = self._since_confirmed() <= STALE_SECONDS
        audience = split.get("audience") if is_fresh else None
        group = _group_of(audience, attributes or {}) if audience else None
        self._remember(subject, group)
        arm: _Arm = "baseline"
        chosen = split["baseline"]
        if split["canary"] and is_fresh:
            is_drawn = group in (None, "drawn")
            gets_canary = position(split["salt"], subject) * 100 < split["weight"] if is_drawn else group == "first"
            if gets_canary:
                arm = "canary"
                chosen = split["canary"]
            if is_drawn:
                self._count(split, arm)
        variant = chosen["id"]
        assignment = Assignment(variant, arm, self._config_of(variant, chosen.get("config")), split["sampling"][arm])
        assignment.audience = group
        return assignment

    def report(
        self,
        id: object,
        variant: str,
        subject: object = None,
        at: datetime.datetime | str | None = None,
        model: str | None = None,
        failed: bool | None = None,
        errors: object = (),
        transcript: Iterable[object] | None = None,
        latency_ms: float | None = None,
        status: int | None = None,
        tokens: float | None = None,
        cost: float | None = None,
        metrics: collections.abc.Mapping[str, object] | None = None,
        audience: str | None = None,
        pair: object = None,
        request: object = None,
        shadow: bool | None = None,
    ) -> None:
        """Reports a reply in the background. errors holds exceptions, or dicts with a message."""
        caught = _as_list(errors)

        def make_record() -> dict[str, object]:
            return {
                "id": id,
                "variant": variant,
                "subject": subject,
                "at": at or datetime.datetime.now(datetime.timezone.utc),
                "model": model,
                "failed": failed,
                "errors": [_describe(error) for error in _ungrouped(caught)],
                "latencyMs": _metric_value(latency_ms),
                "tokens": _metric_value(tokens),
                "cost": _metric_value(cost),
                "metrics": {name: _metric_value(value) for name, value in metrics.items()} if metrics else None,
                "status": status,
                "audience": audience or self._groups.get(str(subject)),
                "pair": pair,
                "request": request,
                "shadow": shadow,
                "transcript": self._fit(transcript) if not failed and self._wants(id, variant, model, pair) else None,
            }

        self._add(self._interactions, make_record)

    def score(
        self,
        interaction_id: object,
        score: object,
        judge: str | None = None,
        variant: str | None = None,
        subject: object = None,
        at: datetime.datetime | str | None = None,
        category: str | None = None,
        issues: Iterable[object] | None = None,
        metric: str | None = None,
        reasoning: str | None = None,
        url: str | None = None,
        audience: str | None = None,
    ) -> None:
        """Reports a judge's score in the background. With metric, it is that metric's value instead."""

        def make_record() -> dict[str, object]:
            return {
                "interactionId": interaction_id,
                "score": _metric_value(score) if metric else _score_value(score),
                "metric": metric,
                "judge": judge,
                "variant": variant,
                "subject": subject,
                "at": at,
                "category": category,
                "issues": issues,
                "reasoning": reasoning,
                "url": url,
                "audience": audience or (self._groups.get(str(subject)) if variant else None),
            }

        self._add(self._scores, make_record)

    def ready(self, timeout: float = 5) -> bool:
        """Waits for a current split, and says whether one came."""
        if self._since_confirmed() < POLL_TIMEOUT:
            return True
        # A function that was frozen between calls holds a request that will never be answered.
        return self._fetch_split("", timeout)

    def flush(self, timeout: float = 5) -> bool:
        """Sends what is buffered, and says whether all that was reported since the last flush is stored."""
        deadline = time.monotonic() + timeout
        self._end_overdue_calls()
        with self._changed:
            # Pairs that are under way get half of the time, which leaves the rest to send them.
            self._changed.wait_for(lambda: not any(self._pairs.values()), timeout / 2)
            ends = [(outbox, outbox.added()) for outbox in (self._interactions, self._scores)]
            losses_before = self._losses_at_last_flush
            for outbox, _ in ends:
                outbox.hurry.set()
        # The counts are no records, so they have no say in the answer.
        self._send_counts(deadline)
        with self._changed:
            is_sent = all(self._wait_until_sent(outbox, end, deadline) for outbox, end in ends)
            self._losses_at_last_flush = self._losses
            return is_sent and self._losses == losses_before

    def close(self, timeout: float = 5) -> bool:
        """Flushes, and then stops. It also runs when the interpreter exits."""
        flushed = self.flush(timeout)
        if not flushed and not self._closed.is_set():
            self._fault(RuntimeError("the client closed with records unsent or lost"))
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        for request in self._pairs.copy():
            request.release()
        return flushed

    def _config_of(self, variant: str, config: Any) -> Any:
        """A baseline that was named without its config must not lose the one that it runs on."""
        return self._fallback.config if config is None and variant == self._fallback.variant else config

    def _assign_request(self, subject: object, attributes: Mapping[str, object] | None, own: str | None) -> Assignment:
        if not own:
            return self.assign(subject, attributes)
        split = self._split
        arm: _Arm = (_arm_of_variant(split, own) if split else None) or "baseline"
        return Assignment(own, arm, self._config_of(own, None), split["sampling"][arm] if split else 0)

    def _remember(self, subject: object, group: _Group | None) -> None:
        if group is None and not self._groups:
            return
        with self._changed:
            if group is None:
                # Without an audience, what the last one said no longer holds.
                self._groups.clear()
                return
            self._groups[str(subject)] = group
            self._groups.move_to_end(str(subject))
            if len(self._groups) > REMEMBERED_SUBJECTS:
                self._groups.popitem(last=False)

    def _reserve_pair(self, request: _Request) -> dict[str, Any] | None:
        """The canary that is to answer this request too, if a shadow step wants that and there is room."""
        step = self._split.get("shadow") if self._split else None
        if not step or self._since_confirmed() > STALE_SECONDS or random.random() >= step["rate"]:
            return None
        with self._changed:
            if self._closed.is_set() or len(self._pairs) >= MAX_PAIRS_AT_ONCE:
                return None
            self._pairs[request] = False
        return cast("dict[str, Any]", step["canary"])

    def _start_pair(self, request: _Request) -> None:
        with self._changed:
            if request in self._pairs:
                self._pairs[request] = True

    def _end_pair(self, request: _Request) -> None:
        with self._changed:
            self._pairs.pop(request, None)
            self._changed.notify_all()

    def _watch(self, call: Call, timeout: float, on_end: Callable[[Call], object]) -> Call:
        """Sees that a call ends in time."""

        def end(_: Call) -> None:
            self._calls.discard(call)
            on_end(call)

        call._deadline = time.monotonic() + timeout
        call._on_end = end
        self._calls.add(call)
        return call

    def _keep_ending_calls(self) -> None:
        while not self._closed.wait(CHECK_TIMEOUTS_SECONDS):
            self._end_overdue_calls()

    def _end_overdue_calls(self) -> None:
        for request, has_begun in self._pairs.copy().items():
            if has_begun and request.loop and not request.loop.is_running():
                request.give_up(LOOP_ENDED)
        for call in self._calls.copy():
            if call._is_dropped:
                call._abandon()
            elif time.monotonic() >= call._deadline:
                call._stop(ReplyTimeout("the reply did not end in time"))

    def _count(self, split: _Split, arm: _Arm) -> None:
        """Counts an assignment, so that the server can tell when one arm's replies go missing."""
        with self._changed:
            tally = self._tally
            # The last split's step is over, so its counts are of no more use.
            if tally is None or tally.salt != split["salt"] or tally.weight != split["weight"]:
                tally = _Tally(uuid.uuid4().hex, split["salt"], split["weight"], {"baseline": 0, "canary": 0})
                self._tally = tally
            tally.assigned[arm] += 1

    def _wants(self, id: object, variant: str, model: str | None, pair: object = None) -> bool:
        """Whether the server's panel will judge a reply, so that its transcript is worth sending."""
        split = self._split
        judging = split.get("judging") if split else None
        if not split or not judging:
            return False
        arm = _arm_of_variant(split, variant)
        if arm:
            rate = split["sampling"][arm]
        elif model and judging["dominantModel"] not in (None, model):
            rate = judging["other"]
        else:
            rate = judging["dominant"]
        return pair is not None or judging["all"] or is_sampled(id, rate)

    def _fit(self, transcript: object) -> Any:
        """The transcript as plain JSON that is small enough to send, or None."""
        if transcript is None:
            return None
        try:
            return _cut_to_size(_to_plain(transcript)) or None
        except Exception as error:
            self._lose(ValueError(f"a transcript was dropped, and its interaction is reported without it: {error!r}"))
            return None

    def _close_with_worker(self) -> None:
        multiprocessing.util.Finalize(self, self.close, exitpriority=0)

    def _add(self, outbox: _Outbox, make_record: Callable[[], dict[str, object]]) -> None:
        """Buffers a record. It is built in here, so that a bad argument cannot raise in the caller."""
        try:
            record = {key: value for key, value in make_record().items() if value is not None}
            data = json.dumps(_to_plain(record)).encode()
            with self._changed:
                if self._closed.is_set() or len(data) > BATCH_BYTES:
                    raise RuntimeError("a record was dropped: it is too large, or the client is closed")
                buffered = len(self._interactions.queue) + len(self._scores.queue)
                if buffered >= BUFFER_RECORDS or self._bytes + len(data) > BUFFER_BYTES:
                    raise RuntimeError("records are being dropped, because the buffer is full")
                outbox.queue.append(data)
                self._bytes += len(data)
        except Exception as error:
            self._lose(error)

    def _poll_split(self) -> None:
        failures = 0
        highest_revision = -1
        while not self._closed.is_set():
            started_at = time.monotonic()
            query = ""
            if self._split and not failures:
                query = f"&revision={self._split['revision']}&wait={WAIT_SECONDS}"
            failures = 0 if self._fetch_split(query, POLL_TIMEOUT) else failures + 1
            if failures:
                self._closed.wait(_backoff(failures))
            elif self._split and self._split["revision"] > highest_revision:
                highest_revision = self._split["revision"]
            else:
                self._closed.wait(MIN_POLL_GAP - (time.monotonic() - started_at))

    def _fetch_split(self, query: str, timeout: float) -> bool:
        try:
            cached = self._split
            split = self._call("/split?knows=audience" + query, None, timeout)
            if not {"revision", "baseline", "canary", "weight", "salt", "sampling"} <= split.keys():
                raise ValueError("the answer is not a split")
            with self._changed:
                # ready() asks beside the background thread, and the older answer may come last.
                latest = self._split
                is_overtaken = latest is not None and latest is not cached and latest["revision"] > split["revision"]
                if not is_overtaken and not self._closed.is_set():
                    self._split = split
                    self._since_confirmed = _start_stopwatch()
            return True
        except Exception as error:
            if not self._closed.is_set():
                self._fault(error)
            return False

    def _wait_until_sent(self, outbox: _Outbox, end: int, deadline: float) -> bool:
        """Waits until the outbox has sent its first `end` records, and says whether it has."""
        with self._changed:
            self._changed.wait_for(lambda: outbox.sent >= end or self._closed.is_set(), deadline - time.monotonic())
            return outbox.sent >= end

    def _keep_sending_counts(self) -> None:
        while not self._closed.wait(SEND_COUNTS_SECONDS):
            self._send_counts(time.monotonic() + SEND_TIMEOUT)

    def _send_counts(self, deadline: float) -> None:
        """Sends the counts if they have changed, after the replies that are reported so far. It never raises."""
        with self._changed:
            tally = self._tally
            if tally is None or sum(tally.assigned.values()) == tally.sent:
                return
            # Read before the wait: counts that ran ahead of the buffered replies would make those look missing.
            assigned = dict(tally.assigned)
            is_due = self._wait_until_sent(self._interactions, self._interactions.added(), deadline)
        timeout = deadline - time.monotonic()
        if not is_due or timeout <= 0 or self._closed.is_set():
            return
        counts = {"sender": tally.sender, "salt": tally.salt, "weight": tally.weight, "assigned": assigned}
        try:
            self._call("/assignments", json.dumps(counts).encode(), min(timeout, SEND_TIMEOUT))
        except Exception as error:
            # The token may only read the split (403), or the server has no such route (404). Neither is a fault.
            if _status_of(error) not in (403, 404):
                self._fault(error)
                return
        with self._changed:
            tally.sent = max(tally.sent, sum(assigned.values()))

    def _send(self, outbox: _Outbox) -> None:
        failures = 0
        while not self._closed.is_set():
            outbox.hurry.wait(_backoff(failures) if failures else GATHER_SECONDS)
            outbox.hurry.clear()
            try:
                round_end = outbox.added()
                while outbox.sent < round_end and not self._closed.is_set():
                    # Some proxies cut off a body that is too large instead of answering 413, so each failure halves it.
                    self._send_batch(outbox, max(SMALLEST_BATCH_BYTES, BATCH_BYTES >> failures))
                failures = 0
            except Exception as error:
                self._fault(error)
                failures += 1

    def _send_batch(self, outbox: _Outbox, limit: int) -> None:
        """Raises only if trying again later may help. The server ignores repeats, so a batch in doubt is sent again."""
        batch: list[bytes] = []
        size = 0
        for data in outbox.queue[:BATCH_RECORDS]:
            if batch and size + len(data) > limit:
                break
            batch.append(data)
            size += len(data)
        try:
            self._send_records(outbox.path, batch, None)
        except urllib.error.HTTPError as error:
            # Either the server is broken, or it breaks on one record. Only another record can tell which.
            control = self._find_control(outbox) if error.code == 500 else None
            if control is None:
                raise
            self._send_records(outbox.path, batch, control)
        with self._changed:
            del outbox.queue[: len(batch)]
            self._bytes -= size
            outbox.sent += len(batch)
            self._changed.notify_all()

    def _find_control(self, outbox: _Outbox) -> bytes | None:
        """A record that the server takes now, which shows that it works. In an outage there is none."""
        for record in dict.fromkeys([outbox.queue[-1], outbox.queue[0], random.choice(outbox.queue)]):
            with contextlib.suppress(Exception):
                if not self._post(outbox.path, [record]):
                    return record
        return None

    def _send_records(self, path: str, records: list[bytes], control: bytes | None) -> None:
        """Halves what is refused. With a control, it also gets past the records on which the server breaks."""
        refusal = self._attempt(path, records)
        if refusal is None:
            return
        if refusal.code == 500 and control is None:
            raise refusal
        if len(records) > 1:
            half = len(records) // 2
            self._send_records(path, records[:half], control)
            self._send_records(path, records[half:], control)
            return
        if refusal.code == 500 and control and self._passes_on_retry(path, records[0], control):
            return
        # A record that is refused alone goes again without its transcript.
        record = json.loads(records[0])
        transcript = record.pop("transcript", None)
        self._lose(ValueError(f"a {'transcript' if transcript else 'record'} was dropped: {refusal}"))
        if transcript:
            self._send_records(path, [json.dumps(record).encode()], control)

    def _passes_on_retry(self, path: str, record: bytes, control: bytes) -> bool:
        """Raises if the control fails too, as when an outage has begun.

        Each goes twice in a row, or a broken replica that gets every other request would look like a fault of
        the record's.
        """
        for _ in range(BLAME_ROUNDS):
            if self._attempt(path, [record]) is None or self._attempt(path, [record]) is None:
                return True
            self._post(path, [control])
            self._post(path, [control])
        return False

    def _attempt(self, path: str, records: list[bytes]) -> urllib.error.HTTPError | None:
        """Returns a refusal that the records may have caused, or None if they were delivered."""
        try:
            rejected = self._post(path, records)
        except urllib.error.HTTPError as error:
            # The same body can never pass if it is too large (413), or if one record in it is unreadable (400).
            if error.code not in (400, 413, 500):
                raise
            return error
        if rejected:
            self._lose(ValueError("the server rejected a record: " + rejected[0]["message"]))
        return None

    def _post(self, path: str, records: list[bytes]) -> Any:
        """Returns those that the server rejected."""
        return self._call(path, b"[" + b",".join(records) + b"]", SEND_TIMEOUT)["rejected"]

    def _call(self, path: str, body: bytes | None, timeout: float) -> Any:
        request = urllib.request.Request(self._base + path, body)
        if body:
            request.add_header("Content-Type", "application/json")
            # With the time of sending, the server corrects the records' times if this machine's clock is wrong.
            request.add_header("Scoregate-Sent-At", _to_plain(datetime.datetime.now(datetime.timezone.utc)))
        if self._token:
            request.add_unredirected_header("Authorization", "Bearer " + self._token)
        with urllib.request.urlopen(request, timeout=timeout) as response:
            return json.load(response)

    def _lose(self, error: Exception) -> None:
        with self._changed:
            self._losses += 1
        self._fault(error)

    def _fault(self, error: Exception) -> None:
        # A fault in the caller's handler must not reach a reply either.
        with contextlib.suppress(Exception):
            self._on_error(error)

    def _warn(self, error: Exception) -> None:
        if time.monotonic() - self._warned_at >= 60:
            self._warned_at = time.monotonic()
            logging.getLogger("scoregate").warning("scoregate: %s", error)


def _field(value: object, name: str) -> Any:
    """A key of a dict, or an attribute of an SDK's object."""
    return value.get(name) if isinstance(value, collections.abc.Mapping) else getattr(value, name, None)


def _first_choice(value: object) -> object:
    choices = _field(value, "choices")
    return choices[0] if isinstance(choices, list) and choices else None


def _is_blank(value: object) -> bool:
    """None, a blank text, or a list of nothing but blank texts."""
    if isinstance(value, list):
        return all(_field(part, "text") == "" for part in value)
    return value is None or (isinstance(value, str) and not value.strip())


def _is_message(value: object) -> bool:
    return _field(value, "role") in ROLES


def _as_reply(messages: list[object]) -> list[object]:
    """No messages, if they all say nothing."""
    fields = ("content", "parts", "tool_calls", "refusal", "name")
    return [] if all(_is_blank(_field(message, name)) for message in messages for name in fields) else messages


def _assistant_said(content: str) -> list[object]:
    return _as_reply([{"role": "assistant", "content": content}])


def _read_reply(reply: object) -> list[object] | None:
    """A reply as chat messages. There are none if it is empty, and it is None if no answer can be found in it."""
    if _is_blank(reply):
        return []
    if isinstance(reply, (str, int, float)):
        return _assistant_said(str(reply))
    messages = _messages_of(reply)
    if messages is not None:
        return _as_reply(messages)
    if not isinstance(reply, (dict, list)) and _field(reply, "candidates") is not None:
        # Gemini's result has no text when the model only called a tool.
        text = _field(reply, "text")
        return _assistant_said(text) if isinstance(text, str) else None
    is_data = isinstance(reply, (dict, list)) or dataclasses.is_dataclass(reply) or hasattr(reply, "model_dump")
    return _assistant_said(json.dumps(_to_plain(reply), ensure_ascii=False)) if is_data else None


def _messages_of(reply: object) -> list[object] | None:
    """The chat messages that a reply is, or that an SDK's result holds."""
    if isinstance(reply, list):
        return list(reply) if all(_is_message(one) for one in reply) else None
    # LangChain's messages have a type in place of a role.
    if _is_message(reply) or _field(reply, "type") == "ai":
        return [reply]
    chat_completion = _field(_first_choice(reply), "message")
    if chat_completion is not None:
        return [chat_completion]
    return list(_field(reply, "output")) if _field(reply, "object") == "response" else None


def _piece_of(chunk: object) -> _Piece | None:
    """None for a chunk of no known shape, and for an event that holds reasoning or repeats the text."""
    if isinstance(chunk, str):
        return _Piece(chunk)
    if isinstance(_field(chunk, "choices"), list):
        delta = _field(_first_choice(chunk), "delta")
        called = [_field(call, "function") for call in _field(delta, "tool_calls") or []]
        calls = [(_field(one, "name"), _field(one, "arguments")) for one in called]
        return _Piece(_field(delta, "content") or _field(delta, "refusal"), calls)
    kind, delta, response = (_field(chunk, name) for name in ("type", "delta", "response"))
    # Anthropic's events, and then those of OpenAI's Responses.
    if kind in ("message_start", "response.created"):
        return _Piece()
    if kind == "content_block_start":
        return _Piece(calls=[(_field(_field(chunk, "content_block"), "name"), None)])
    if kind == "content_block_delta":
        return _Piece(_field(delta, "text"), [(None, _field(delta, "partial_json"))])
    if kind in ("response.output_text.delta", "response.refusal.delta"):
        return _Piece(delta)
    if kind == "response.completed":
        return _Piece(calls=[(_field(item, "name"), _field(item, "arguments")) for item in _field(response, "output")])
    if kind in ("response.failed", "error"):
        return _Piece(error=_field(response, "error") or chunk)
    # LangChain's chunks, and others that are only a text.
    said = next((one for one in (_field(chunk, "content"), _field(chunk, "text")) if isinstance(one, str)), None)
    if kind not in (None, "AIMessageChunk") or said is None:
        return None
    return _Piece(said, [(_field(one, "name"), _field(one, "args")) for one in _field(chunk, "tool_call_chunks") or []])


def _status_of(error: Exception) -> int | None:
    return error.code if isinstance(error, urllib.error.HTTPError) else None


def _backoff(failures: int) -> float:
    """Exponential backoff with jitter, in seconds."""
    delay = min(5, 0.1 * 2.0 ** min(failures, 10))
    return delay * random.uniform(0.5, 1)


def _start_stopwatch() -> Callable[[], float]:
    """Returns a function that gives the seconds since this call.

    The wall clock can be set back, and the monotonic one stands still while a machine sleeps, so the one that
    has moved further is believed.
    """
    wall_start = time.time()
    monotonic_start = time.monotonic()
    return lambda: max(time.time() - wall_start, time.monotonic() - monotonic_start)


def _as_list(errors: object) -> list[object]:
    """A caller may pass several errors, one, or none."""
    if isinstance(errors, (list, tuple)):
        return list(errors)
    return [errors] if errors else []


def _ungrouped(errors: list[object]) -> list[object]:
    """A TaskGroup's own message is the same whatever failed, so the errors in it stand for it."""
    found: list[object] = []
    waiting = list(errors)
    while waiting and len(found) < MAX_ERRORS:
        error = waiting.pop(0)
        members = _members(error)
        if members:
            waiting[:0] = members
        else:
            found.append(error)
    return found


def _members(error: object) -> list[BaseException]:
    # By name, since the class is built in only from Python 3.11, and comes from a package before.
    is_group = any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__)
    return list(getattr(error, "exceptions", ())) if is_group else []


def _cause_of(error: object) -> object:
    cause = getattr(error, "__cause__", None)
    return _ungrouped([cause])[0]


def _stack_of(error: BaseException) -> str:
    """The frames of an error and its causes, in Python's order, without their lines of source."""
    stacks: list[list[str]] = []
    link: object = error
    while isinstance(link, BaseException) and len(stacks) <= MAX_CAUSES:
        stacks.append(
            [
                f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
                for frame, line in traceback.walk_tb(link.__traceback__)
            ]
        )
        link = _cause_of(link)
    lines = stacks.pop()
    for stack in reversed(stacks):
        lines += ["The above exception was the direct cause of the following exception:", *stack]
    if len(lines) > MAX_FRAMES:
        lines[MAX_FRAMES // 2 : -MAX_FRAMES // 2] = ["…"]
    return "\n".join(lines)


def _describe(error: object) -> dict[str, object]:
    if isinstance(error, dict):
        return error
    try:
        message = _with_causes(error)[:ERROR_LENGTH]
    except Exception:
        message = "an error that cannot be read as text"
    if not isinstance(error, BaseException):
        return {"message": message}
    return {"type": type(error).__name__, "message": message, "stack": _stack_of(error)}


def _with_causes(error: object) -> str:
    """An SDK's "Connection error." says what failed only in the exception that it was raised from."""
    lines = [str(error)]
    cause = _cause_of(error)
    for _ in range(MAX_CAUSES):
        if cause is None:
            break
        text = str(cause) or type(cause).__name__
        if not any(text in line for line in lines):
            lines.append(f"Caused by: {text}")
        cause = _cause_of(cause)
    return "\n".join(lines)


def _cut_to_size(messages: Any) -> Any:
    """Cuts the middle out of a huge transcript. Dropping it would leave the longest replies unjudged."""

    def cut(value: object, half: int) -> object:
        if isinstance(value, dict):
            return {key: cut(inner, half) for key, inner in value.items()}
        if isinstance(value, list):
            return [cut(inner, half) for inner in value]
        if isinstance(value, str) and len(value) > 2 * half:
            return f"{value[:half]} [...] {value[-half:]}"
        return value

    if len(json.dumps(messages)) <= TRANSCRIPT_BYTES:
        return messages
    # No judge reads a picture, so those go before any text does.
    without_pictures = LONG_BASE64.sub('"[left out]"', json.dumps(messages))
    messages = json.loads(without_pictures)
    if len(without_pictures) <= TRANSCRIPT_BYTES:
        return messages
    roles = [message.get("role") if isinstance(message, dict) else None for message in messages]
    last_request = max((index for index, role in enumerate(roles) if role == "user"), default=0)
    tail_start = len(messages) - 20
    kept = [message for index, message in enumerate(messages) if index in (0, 1, last_request) or index >= tail_start]
    half = TRANSCRIPT_BYTES // 8
    while half >= 50:
        shortened = cut(kept, half)
        if len(json.dumps(shortened)) <= TRANSCRIPT_BYTES:
            return shortened
        half //= 2
    raise ValueError("it is too large, even when cut")


def _score_value(score: object) -> object:
    """NumPy's numbers and Decimal become floats, and its booleans stay booleans. The server validates the rest."""
    plain = score.tolist() if hasattr(score, "tolist") else score
    return float(plain) if hasattr(plain, "__float__") and not isinstance(plain, bool) else plain


def _metric_value(value: object) -> object:
    """JSON has no NaN, and null means "not measured". As text, the server counts it as lost."""
    plain = _score_value(value)
    return str(plain) if isinstance(plain, float) and not math.isfinite(plain) else plain


def _to_plain(root: object) -> Any:
    """A value as JSON can hold it. SDKs' messages, dataclasses and other objects are read as dicts."""
    values_read = 0

    def convert(value: object, ancestors: tuple[int, ...]) -> object:
        nonlocal values_read
        values_read += 1
        if values_read > MAX_VALUES:
            raise ValueError(f"it holds more than {MAX_VALUES} values")
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if value is None or isinstance(value, (str, int)):
            return value
        if id(value) in ancestors:
            return "[circular]"
        if len(ancestors) >= MAX_DEPTH:
            return "[nested too deeply]"
        inside = (*ancestors, id(value))
        if isinstance(value, collections.abc.Mapping):
            return {key if isinstance(key, str) else str(key): convert(inner, inside) for key, inner in value.items()}
        if isinstance(value, (list, tuple, set, frozenset, collections.deque)):
            return [convert(inner, inside) for inner in value]
        return convert(_unwrap(value), inside)

    return convert(root, ())


def _unwrap(value: object) -> object:
    """What an object that JSON does not know stands for."""
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.timezone.utc).isoformat()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode() if len(value) <= MAX_BYTES else f"[{len(value)} bytes]"
    # Pydantic 2, most other SDKs, Pydantic 1 and NumPy, in that order.
    for method in ("model_dump", "to_dict", "dict", "tolist"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # An object with a text of its own, such as a UUID or a path, is that text.
    if type(value).__str__ is object.__str__ and hasattr(value, "__dict__"):
        return {name: inner for name, inner in vars(value).items() if not name.startswith("_")}
    return str(value)
