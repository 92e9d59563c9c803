"""Scoregate's client for Python 3.8 and newer. One file, with no dependencies.

    gate = Client("http://127.0.0.1:7420", "support", fallback={"id": "v1"})
    assignment = gate.assign(user_id)
    gate.report(reply_id, assignment.variant, subject=user_id)

No method raises or waits on the network, except that ready, flush and close wait up to their timeout.
"""

from __future__ import annotations

import atexit
import base64
import collections
import collections.abc
import contextlib
import dataclasses
import datetime
import enum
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
from typing import Any, Callable, Iterable, Literal, Mapping, NamedTuple, TypedDict

WAIT_SECONDS = 25
POLL_TIMEOUT = WAIT_SECONDS + 5
# A proxy may answer at once instead of holding the request. Polls that bring no change are this far apart.
MIN_POLL_GAP = 1
# A canary that the server cannot roll back is not served for longer than this.
STALE_SECONDS = 300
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
MAX_CAUSES = 3
TRANSCRIPT_BYTES = 400_000
# Bytes up to this size may be a text document, which the judges are shown.
MAX_BYTES = 100_000
# A JSON string that is all base64, with capitals and digits near its start.
LONG_BASE64 = re.compile(r'(?<!\\)"(?:data:[\w/+.-]+;base64,)?(?=[^"]{0,200}[A-Z])(?=[^"]{0,200}\d)[\w+/=-]{10000,}"')
# How many levels and values of a record are read. An SDK's object can refer to every object of a program.
MAX_DEPTH = 50
MAX_VALUES = 200_000

_Arm = Literal["baseline", "canary"]


class Assignment(NamedTuple):
    """The variant that serves a subject."""

    variant: str
    arm: _Arm
    config: Any
    sample_rate: float


class _Split(TypedDict):
    """The server's answer to GET /split. Only the fields that the client reads are listed."""

    revision: int
    baseline: dict[str, Any]
    canary: dict[str, Any] | None
    weight: float
    salt: str
    sampling: dict[_Arm, float]
    judging: dict[str, Any] | None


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
        for work in (self._poll_split, self._keep_sending_counts):
            threading.Thread(target=work, name="scoregate", daemon=True).start()
        for outbox in (self._interactions, self._scores):
            threading.Thread(target=self._send, args=(outbox,), name="scoregate", daemon=True).start()

    def assign(self, subject: object) -> Assignment:
        """The variant for a user or thread. It makes no request. Call it once for each reply that you report."""
        split = self._split
        if split is None:
            return self._fallback
        arm: _Arm = "baseline"
        chosen = split["baseline"]
        is_fresh = self._since_confirmed() <= STALE_SECONDS
        if split["canary"] and is_fresh:
            if position(split["salt"], subject) * 100 < split["weight"]:
                arm = "canary"
                chosen = split["canary"]
            self._count(split, arm)
        variant = chosen["id"]
        config = chosen.get("config")
        # A baseline that was named without its config must not lose the one that it runs on.
        if config is None and variant == self._fallback.variant:
            config = self._fallback.config
        return Assignment(variant, arm, config, split["sampling"][arm])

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
                "errors": [_describe(error) for error in caught[:MAX_ERRORS]],
                "latencyMs": _metric_value(latency_ms),
                "tokens": _metric_value(tokens),
                "cost": _metric_value(cost),
                "metrics": {name: _metric_value(value) for name, value in metrics.items()} if metrics else None,
                "status": status,
                "transcript": self._fit(transcript) if not failed and self._wants(id, variant, model) else None,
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
        with self._changed:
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
        return flushed

    def _count(self, split: _Split, arm: _Arm) -> None:
        """Counts an assignment, so that the server can tell when one arm's replies go missing."""
        with self._changed:
            tally = self._tally
            # The last split's step is over, so its counts are of no more use.
            if tally is None or tally.salt != split["salt"] or tally.weight != split["weight"]:
                tally = _Tally(uuid.uuid4().hex, split["salt"], split["weight"], {"baseline": 0, "canary": 0})
                self._tally = tally
            tally.assigned[arm] += 1

    def _wants(self, id: object, variant: str, model: str | None) -> bool:
        """Whether the server's panel will judge a reply, so that its transcript is worth sending."""
        split = self._split
        judging = split.get("judging") if split else None
        if not split or not judging:
            return False
        canary = split["canary"]
        if canary and split["baseline"]["id"] == variant:
            rate = split["sampling"]["baseline"]
        elif canary and canary["id"] == variant:
            rate = split["sampling"]["canary"]
        elif model and judging["dominantModel"] not in (None, model):
            rate = judging["other"]
        else:
            rate = judging["dominant"]
        return judging["all"] or is_sampled(id, rate)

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
                query = f"?revision={self._split['revision']}&wait={WAIT_SECONDS}"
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
            split = self._call("/split" + query, None, timeout)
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


def _describe(error: object) -> dict[str, object]:
    if isinstance(error, dict):
        return error
    try:
        message = _with_causes(error)[:ERROR_LENGTH]
    except Exception:
        message = "an error that cannot be read as text"
    if not isinstance(error, BaseException):
        return {"message": message}
    stack = "".join(traceback.format_tb(error.__traceback__))
    return {"type": type(error).__name__, "message": message, "stack": stack[-ERROR_LENGTH:]}


def _with_causes(error: object) -> str:
    """An SDK's "Connection error." says what failed only in the exception that it was raised from."""
    lines = [str(error)]
    cause = getattr(error, "__cause__", None)
    for _ in range(MAX_CAUSES):
        if cause is None:
            break
        text = str(cause) or type(cause).__name__
        if not any(text in line for line in lines):
            lines.append(f"Caused by: {text}")
        cause = cause.__cause__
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
