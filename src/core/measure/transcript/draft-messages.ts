import { exactNumberIn } from "../../parsing/exact-numbers.ts";
import { joined, type TextDraft } from "./draft.ts";
import { type Piece, type ToolCall, type ToolResult, textOf } from "./piece.ts";
import type { Turn } from "./read-message.ts";
import type { DraftMessage } from "./shorten.ts";
import { draftToolData, withoutEncodedData } from "./tool-data.ts";

/** Each result repeats its tool's name, so a long one would leave no room for the outputs. */
const TOOL_NAME_LENGTH = 200;

interface NumberedCall {
  number: number;
  tool: string | undefined;
  isAnswered: boolean;
}

/** Numbers the calls, and finds each result's. A provider's own ids would tell which provider served the reply. */
function createCallList(): {
  add(call: ToolCall): NumberedCall;
  answer(result: ToolResult): NumberedCall | undefined;
} {
  const byId = new Map<unknown, NumberedCall>();
  let calls = 0;
  let unanswered: NumberedCall[] = [];
  let hasHadResult = false;
  return {
    add({ id, tool }: ToolCall): NumberedCall {
      const call = { number: ++calls, tool: toolName(tool), isAnswered: false };
      if (id) byId.set(exactNumberIn(id) ?? id, call);
      // A call of an earlier round that got no result will get none now.
      if (hasHadResult) unanswered = [];
      hasHadResult = false;
      if (unanswered.length < MAX_PARALLEL_CALLS) unanswered.push(call);
      return call;
    },
    answer({ id, tool }: ToolResult): NumberedCall | undefined {
      hasHadResult = true;
      // Without ids, as Gemini has it, results come in the order of their calls.
      const name = toolName(tool);
      const isItsCall = (call: NumberedCall): boolean => !call.isAnswered && (!name || call.tool === name);
      const byName = byId.size === 0 || !id ? unanswered.find(isItsCall) : undefined;
      const call = byId.get(exactNumberIn(id) ?? id) ?? byName;
      if (call) call.isAnswered = true;
      return call;
    },
  };
}

/** Bounds the search for the call of a result that has no id. */
const MAX_PARALLEL_CALLS = 100;

function toolName(given: unknown): string | undefined {
  return textOf(given).slice(0, TOOL_NAME_LENGTH) || undefined;
}

/** A piece, with the call that it makes or answers. */
interface Line {
  piece: Piece;
  call: NumberedCall | undefined;
}

/** A result is always in the tool's name, although some APIs put it in the user's message or the assistant's. */
export function draftMessages(turns: Turn[]): DraftMessage[] {
  const calls = createCallList();
  const callOf = (piece: Piece): NumberedCall | undefined => {
    if (piece.kind === "text") return undefined;
    return piece.kind === "call" ? calls.add(piece) : calls.answer(piece);
  };

  const messages: { role: string; lines: Line[] }[] = [];
  for (const turn of turns) {
    // An empty reply is a fault that the judges must see. A turn of thinking alone is followed by the rest.
    if (turn.pieces.length === 0 && turn === turns.at(-1)) messages.push({ role: turn.role, lines: [] });
    for (const [index, piece] of turn.pieces.entries()) {
      const role = piece.kind === "result" ? "tool" : turn.role;
      const line = { piece, call: callOf(piece) };
      const last = messages.at(-1);
      if (index > 0 && last?.role === role) last.lines.push(line);
      else messages.push({ role, lines: [line] });
    }
  }
  return messages.map(({ role, lines }) => ({ role, draft: joined(lines, "\n", draftLine) }));
}

function draftLine({ piece, call }: Line): TextDraft {
  if (piece.kind === "text") return withoutEncodedData(piece.text);
  const tool = call?.tool ?? toolName(piece.tool);
  if (piece.kind === "call") return draftJsonLine({ call: call?.number, tool }, { input: piece.input });
  const resultOf = call?.number ?? "an unknown call";
  return draftJsonLine({ resultOf, tool }, { output: piece.output, error: piece.error });
}

/** One JSON object, of our own labels and then the tool's data. */
function draftJsonLine(labels: object, data: Record<string, unknown>): TextDraft {
  const opening = JSON.stringify(labels).slice(0, -1);
  const given = Object.entries(data).filter(([, value]) => value !== undefined);
  return [opening, given.map(([name, value]) => [`,"${name}":`, draftToolData(value)]), "}"];
}
