import { type Document, type ErrorCode, isNode, isScalar, visit, type YAMLError } from "yaml";

// A slip of one character can turn a secret into a key, an alias or a tag. So no fault here quotes the file.

export interface YamlFault {
  offset: number;
  message: string;
}

const IN_QUOTES = "Put the value in quotes";

/** For the library's messages that have some of the file in their middle. The others have it after a colon. */
const OWN_MESSAGES: Partial<Record<ErrorCode, string>> = {
  BAD_DIRECTIVE: `YAML reads a line that begins with % as a directive. ${IN_QUOTES}`,
  BAD_DQ_ESCAPE: "A backslash in double quotes begins no known escape. Use single quotes",
  TAG_RESOLVE_FAILED: `YAML reads what begins with ! as a tag. ${IN_QUOTES}`,
};

function describeError({ code, message, pos: [offset] }: YAMLError, text: string): YamlFault {
  const hint = text[offset - 1] === "$" ? ". Put the variable in quotes" : "";
  return { offset, message: OWN_MESSAGES[code] ?? message.replace(/: .*/s, "") + hint };
}

/** What is wrong with a file before its keys and values are looked at. */
export function syntaxFaults(document: Document, text: string): YamlFault[] {
  const faults = document.errors.map((error) => describeError(error, text));
  const add = (node: unknown, message: string): void => {
    faults.push({ offset: (isNode(node) && node.range?.[0]) || 0, message });
  };
  const anchors = new Set<string>();
  visit(document, {
    Value(_, { anchor }): void {
      if (anchor) anchors.add(anchor);
    },
    Alias(_, alias): void {
      if (!anchors.has(alias.source))
        add(alias, `YAML reads what begins with * as an alias, and this one has no anchor. ${IN_QUOTES}`);
    },
    Pair(_, { key, value }): void {
      if (value === null)
        add(
          key,
          "A key has no value. Put a space after its colon, or quotes around a value that has a comma",
        );
      else if (isNode(key) && !isScalar(key)) add(key, `A key must be a word. ${IN_QUOTES}`);
    },
  });
  return faults;
}
