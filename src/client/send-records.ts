import { type AgentEndpoint, call, Refused } from "./call.ts";

const SEND_TIMEOUT_MS = 10_000;

/** Sending the same body again cannot help: it is too large (413), or one record in it is unreadable (400). */
const BODY_REFUSED = [400, 413];
/** Either the server is broken, or it breaks on one record. Only another record can tell which. */
const SERVER_ERROR = 500;

/** A record is blamed once it has failed twice in a row, and another has then passed twice, this many times. */
const BLAME_ROUNDS = 3;

export interface RecordRoute {
  endpoint: AgentEndpoint;
  path: string;
  signal: AbortSignal;
  /** Called for each record, or part of one, that will never be stored. */
  onLoss(error: Error): void;
}

/**
 * Sends a batch of records, each given as JSON. It throws only if trying again later may help.
 * `waiting` is all that is still to be sent, the batch included.
 */
export async function sendBatch(route: RecordRoute, batch: string[], waiting: string[]): Promise<void> {
  try {
    await sendRecords(route, batch);
  } catch (error) {
    const control = isServerError(error) ? await findControl(route, waiting) : undefined;
    if (!control) throw error;
    await sendRecords(route, batch, control);
  }
}

/** A record that the server takes now, which shows that it works. In an outage there is none, so nothing is dropped. */
async function findControl(route: RecordRoute, waiting: string[]): Promise<string | undefined> {
  const isTaken = (record: string): Promise<boolean> =>
    post(route, [record]).then(
      (rejected) => rejected.length === 0,
      () => false,
    );
  const anyOne = waiting[Math.floor(Math.random() * waiting.length)];
  for (const record of new Set([waiting.at(-1), waiting[0], anyOne])) {
    if (record && (await isTaken(record))) return record;
  }
  return undefined;
}

/** With a `control`, it also gets past the records on which the server breaks. */
async function sendRecords(route: RecordRoute, records: string[], control?: string): Promise<void> {
  const refusal = await attempt(route, records);
  if (!refusal) return;
  if (isServerError(refusal) && !control) throw refusal;
  if (records.length > 1) {
    const half = Math.ceil(records.length / 2);
    await sendRecords(route, records.slice(0, half), control);
    await sendRecords(route, records.slice(half), control);
    return;
  }
  const [record = "{}"] = records;
  if (isServerError(refusal) && control && (await passesOnRetry(route, record, control))) return;
  // A record that is refused alone goes again without its transcript.
  const { transcript, ...rest } = JSON.parse(record) as { transcript?: unknown };
  route.onLoss(new Error(`a ${transcript ? "transcript" : "record"} was dropped: ${refusal.message}`));
  if (transcript) await sendRecords(route, [JSON.stringify(rest)], control);
}

/**
 * Throws if the control fails too, as when an outage has begun. Each goes twice in a row, or a broken replica
 * that gets every other request would look like a fault of the record's.
 */
async function passesOnRetry(route: RecordRoute, record: string, control: string): Promise<boolean> {
  const passes = async (): Promise<boolean> => (await attempt(route, [record])) === null;
  for (let round = 0; round < BLAME_ROUNDS; round++) {
    if ((await passes()) || (await passes())) return true;
    await post(route, [control]);
    await post(route, [control]);
  }
  return false;
}

/** Returns a refusal that the records may have caused, or null if they were delivered. Any other fault is thrown. */
async function attempt(route: RecordRoute, records: string[]): Promise<Refused | null> {
  try {
    const [rejected] = await post(route, records);
    if (rejected) route.onLoss(new Error(`the server rejected a record: ${rejected.message}`));
    return null;
  } catch (error) {
    if (error instanceof Refused && [...BODY_REFUSED, SERVER_ERROR].includes(error.status)) return error;
    throw error;
  }
}

/** Returns those that the server rejected. */
async function post(
  { endpoint, path, signal }: RecordRoute,
  records: string[],
): Promise<{ message: string }[]> {
  const options = { body: `[${records.join(",")}]`, timeoutMs: SEND_TIMEOUT_MS, signal };
  return (await call<{ rejected: { message: string }[] }>(endpoint, path, options)).rejected;
}

function isServerError(error: unknown): boolean {
  return error instanceof Refused && error.status === SERVER_ERROR;
}
