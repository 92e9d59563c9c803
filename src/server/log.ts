import { type DestinationStream, type Logger, pino } from "pino";
import { messageOf } from "../core/refusal.ts";

/** JSON lines. Of an error only the message and stack are kept: its other fields can hold a query's values. */
export function createLog(level: string, destination?: DestinationStream): Logger {
  const err = (error: Error): object => ({
    message: messageOf(error),
    stack: ((error.cause ?? error) as Error).stack,
  });
  return pino({ level, serializers: { err }, timestamp: pino.stdTimeFunctions.isoTime }, destination);
}
