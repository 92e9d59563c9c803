import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { launch } from "../support/cli.ts";
import { lacks } from "../support/data.ts";
import { localServer } from "../support/http.ts";
import { freePort } from "../support/port.ts";

const folder = process.env.SCOREGATE_TEST_MODEL ?? join(homedir(), ".cache/scoregate/model");

export const lacksModel = () =>
  lacks("the model of .ci/install-model", existsSync(join(folder, "installed")));

const FLAGS = [
  ["--host", "127.0.0.1", "--offline", "--no-webui", "--jinja"],
  // One request at a time, and always the likeliest token, so that each run gives the same answers.
  ["--parallel", "1", "--temp", "0", "--seed", "1"],
  ["--ctx-size", "1024"],
].flat();

/** The token `.",`. */
const END_OF_REASONING = 14069;

/** Left alone, the model reasons at length and then repeats its issues for thousands of tokens, which takes minutes. */
function keptShort(request) {
  if (!request.response_format) return { ...request, max_tokens: 30 };
  return { ...request, max_tokens: 80, logit_bias: [[END_OF_REASONING, 8]] };
}

/** SmolLM2 in llama.cpp, behind a proxy that keeps it short, and notes in `calls` what it was asked and what it said. */
export async function realModel() {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const args = ["--model", join(folder, "judge.gguf"), "--port", String(port), ...FLAGS];
  const server = launch(join(folder, "bin/llama-server"), args);
  const state = async () =>
    server.child.exitCode === null ? (await fetch(`${origin}/health`)).status : server.stderr;
  await expect.poll(state, { timeout: 120_000, interval: 200 }).toBe(200);

  const calls = [];
  const { url } = await localServer(async (request, text) => {
    const response = await fetch(`${origin}/v1${request.url}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(keptShort(JSON.parse(text))),
    });
    const body = await response.json();
    const [system, shown] = JSON.parse(text).messages.map(({ content }) => content);
    const { content, tool_calls } = body.choices?.[0].message ?? {};
    calls.push({
      isGrading: system.startsWith("You grade"),
      shown,
      said: tool_calls?.[0].function.arguments ?? content,
    });
    return { status: response.status, body };
  });
  const panel = [{ provider: "gateway", apiKey: "unused", baseUrl: url, model: "smollm2" }];
  return { calls, judge: { panel, concurrency: 1, timeout: "5m" } };
}
