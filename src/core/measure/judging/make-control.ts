import type { Message } from "../transcript/message.ts";
import { shorten } from "../transcript/shorten.ts";
import { areAlike, eachHasOwnWord, wordsOf } from "./words.ts";

/** Stock replies are known by recurring, which takes this many other transcripts to show. */
const MIN_OTHERS = 10;

/** A transcript, divided after the user's last message. */
interface Exchange {
  upToRequest: Message[];
  /** All that the agent then did and said, with its tools' results. */
  reply: Message[];
  requestWords: Set<string>;
  replyWords: Set<string>;
}

/**
 * The transcript again, with the reply from one of the agent's others. Null if no other reply is plainly for
 * another request: a judge that accepts a reply that does fit must not be blamed.
 */
export function makeControl(transcript: Message[], otherTranscripts: Message[][]): Message[] | null {
  const real = toExchange(transcript);
  const others = otherTranscripts.flatMap((other) => toExchange(other) ?? []);
  if (!real || others.length < MIN_OTHERS) return null;
  const donor = findDonor(real, others);
  if (!donor) return null;
  return shorten([...real.upToRequest, ...donor.reply].map(({ role, text }) => ({ role, draft: text })));
}

function toExchange(messages: Message[]): Exchange | null {
  const requestAt = messages.findLastIndex(({ role }) => role === "user");
  const request = messages[requestAt];
  if (!request) return null;
  const reply = messages.slice(requestAt + 1);
  const replyWords = wordsOf(reply.map(({ text }) => text).join("\n"));
  if (replyWords.size === 0) return null;
  const upToRequest = messages.slice(0, requestAt + 1);
  return { upToRequest, reply, requestWords: wordsOf(request.text), replyWords };
}

function findDonor(real: Exchange, others: Exchange[]): Exchange | undefined {
  const all = [real, ...others];
  const candidates = others.filter((other) => asksOtherwise(real, other));
  if (repeatsOwnDetail(real, all)) {
    const specific = candidates.find((other) => repeatsOwnDetail(other, all));
    if (specific) return specific;
  }
  const stock = new Set(all.filter((exchange) => hasStockReply(exchange, all)));
  // Where most replies are stock, the rest are likely to be rarer phrases of the same kind.
  if (stock.has(real) || stock.size > all.length / 2) return undefined;
  return candidates.find((other) => !stock.has(other));
}

function asksOtherwise(one: Exchange, other: Exchange): boolean {
  return eachHasOwnWord(one.requestWords, other.requestWords);
}

/** Such as an order's number. It ties even a reply from a template to its request. */
function repeatsOwnDetail(exchange: Exchange, all: Exchange[]): boolean {
  const others = all.filter((other) => asksOtherwise(exchange, other));
  const isUsedElsewhere = (word: string): boolean =>
    others.some(({ requestWords, replyWords }) => requestWords.has(word) || replyWords.has(word));
  return [...exchange.requestWords].some((word) => exchange.replyWords.has(word) && !isUsedElsewhere(word));
}

/** Whether another request got much the same reply. */
function hasStockReply(exchange: Exchange, all: Exchange[]): boolean {
  return all.some(
    (other) => asksOtherwise(exchange, other) && areAlike(exchange.replyWords, other.replyWords),
  );
}
