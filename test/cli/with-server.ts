import { cli } from "../support/cli.ts";
import { testServer } from "../support/server.ts";

export async function withServer(settings) {
  const server = await testServer({
    tokens: [{ name: "ci", role: "operator", token: "secret" }],
    ...settings,
  });
  const options = { env: { SCOREGATE_URL: server.url, SCOREGATE_TOKEN: "secret" } };
  const run = (...args) => cli(args, options);
  return { server, options, run, json: async (...args) => JSON.parse((await run(...args, "--json")).stdout) };
}
