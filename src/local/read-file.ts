import { readFileSync, statSync } from "node:fs";
import type { z } from "zod";
import { parseYaml, type YamlFile } from "../core/parsing/yaml.ts";
import { messageOf, Refusal } from "../core/refusal.ts";

const MAX_YAML_MB = 1;

export function readBytes(path: string, limitMb: number): Buffer {
  try {
    if (statSync(path).size > limitMb * 1024 * 1024) throw new Error(`it is over the limit of ${limitMb} MB`);
    return readFileSync(path);
  } catch (error) {
    throw new Refusal(
      "invalid",
      `Cannot read ${path}: ${messageOf(error).replace(/^E[A-Z]+: ([^,]+),.*/, "$1")}.`,
    );
  }
}

export function readYamlFile<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  env?: YamlFile["env"],
): z.output<Schema> {
  return parseYaml({ name: path, text: new TextDecoder().decode(readBytes(path, MAX_YAML_MB)), env }, schema);
}
