import { resolve } from "node:path";
import { shellWord } from "../../core/text/command.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { callKeeper, findOneTestbox, findTestboxes, startKeeper, type Which } from "../keeper/client.ts";
import { logLines, statusLines } from "../keeper/describe.ts";
import { print } from "../output.ts";
import { type ProofFlags, printEvidence, proofOptionsOf } from "../proof-output.ts";

type Options = Which & { json?: boolean };

export async function up(options: ProofFlags & { idle: string }): Promise<ExitCode> {
  const status = await startKeeper({ ...proofOptionsOf(options), idle: options.idle, isAttached: false });
  print(options, status, statusLines(status));
  return EXIT.done;
}

export async function status(options: Options): Promise<ExitCode> {
  const items = await findTestboxes(options);
  print(options, { items }, items.length > 0 ? items.flatMap(statusLines) : ["No testbox is up here."]);
  return items.length > 0 ? EXIT.done : EXIT.undecided;
}

/** One word is a shell command, and several are a program with its arguments. It exits as the command does. */
export async function exec(words: string[], options: Options): Promise<ExitCode> {
  const command = words.length === 1 ? String(words[0]) : words.map(shellWord).join(" ");
  const result = await callKeeper(await findOneTestbox(options), "exec", { command });
  print(options, result, [result.output]);
  if (result.code === null) console.error(`The command ${result.description}.`);
  return (result.code ?? EXIT.badInput) as ExitCode;
}

export async function logs(name: string | undefined, options: Options): Promise<ExitCode> {
  const items = await callKeeper(await findOneTestbox(options), "logs", { name });
  print(options, { items }, logLines(items));
  return EXIT.done;
}

export async function check(only: string[], options: Options & { out?: string }): Promise<ExitCode> {
  const out = options.out && resolve(options.out);
  return printEvidence(options, await callKeeper(await findOneTestbox(options), "check", { only, out }));
}

/** Taking down what is not up is no error. */
export async function down(options: Options & { all?: boolean }): Promise<ExitCode> {
  const found = (await findTestboxes(options)).map(({ id }) => id);
  const ids = found.length > 1 && !options.all ? [await findOneTestbox(options)] : found;
  await Promise.all(ids.map((id) => callKeeper(id, "down", {})));
  print(
    options,
    { ids },
    ids.length > 0 ? ids.map((id) => `Testbox ${id} is down.`) : ["No testbox is up here."],
  );
  return EXIT.done;
}
