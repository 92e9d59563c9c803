import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { messageOf, Refusal } from "../refusal.ts";
import { describeIssue } from "./issues.ts";
import { createVariableReader, VARIABLE } from "./variables.ts";
import { syntaxFaults, type YamlFault } from "./yaml-faults.ts";

export interface YamlFile {
  name: string;
  text: string;
  /** When given, `${NAME}` in a value is replaced from it. */
  env?: Record<string, string | undefined>;
}

/** Parses a YAML or JSON file. A refusal lists each fault with its file, line and key. */
export function parseYaml<Schema extends z.ZodType>(file: YamlFile, schema: Schema): z.output<Schema> {
  const lineCounter = new LineCounter();
  // The library takes a lone CR for no line break, so a file that begins with a comment would read as empty.
  const text = file.text.replace(/\r(?!\n)/g, "\n");
  // Pretty errors and warnings quote the file, which could hold a secret.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: "error" });
  const refuse = (faults: YamlFault[]): Refusal => {
    const lines = faults.map(
      ({ offset, message }) => `${file.name}:${lineCounter.linePos(offset).line}: ${message}`,
    );
    return new Refusal("invalid", lines.slice(0, 10).join("\n"));
  };

  const [syntax] = syntaxFaults(document, text);
  if (syntax) throw refuse([syntax]);
  const unset = file.env ? substitute(document, file.env) : [];
  if (unset.length > 0) throw refuse(unset);

  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    throw refuse([{ offset: 0, message: messageOf(error) }]);
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw refuse(
    result.error.issues.map((issue) => ({
      offset: offsetOf(document, issue),
      message: describeIssue(issue),
    })),
  );
}

function substitute(document: Document, env: Record<string, string | undefined>): YamlFault[] {
  const faults: YamlFault[] = [];
  visit(document, {
    Scalar(role, node): void {
      if (role === "key" || typeof node.value !== "string") return;
      const offset = node.range?.[0] ?? 0;
      const { read } = createVariableReader(env, ({ message }) => faults.push({ offset, message }));
      node.value = node.value.replace(VARIABLE, (_, name: string) => read(name, []));
    },
  });
  return faults;
}

/** Where the issue's key is written or, for a missing key, the nearest one that holds it. */
function offsetOf(document: Document, issue: z.core.$ZodIssue): number {
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  for (let depth = path.length; depth > 0; depth--) {
    const parent = document.getIn(path.slice(0, depth - 1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path[depth - 1])?.key
      : document.getIn(path.slice(0, depth), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return 0;
}
