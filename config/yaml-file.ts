import { readFileSync, statSync } from "node:fs";
import { Composer, CST, type Document, Lexer, LineCounter, Parser, type YAMLError } from "yaml";
import { ConfigError, type Position } from "./errors";
import { LIMITS } from "./limits";

export interface YamlFile {
  readonly file: string;
  /** Those that are not empty. */
  readonly documents: readonly Document.Parsed[];
  positionOf(offset: number): Position;
}

/** The text of a YAML or JSON file, without its byte-order mark. Throws a `ConfigError`. */
export function readText(file: string): string {
  const fail = (message: string): ConfigError => new ConfigError(file, [{ path: [], message }]);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw fail("there is no such file. Check the path.");
  if (stats.isDirectory()) throw fail("this is a folder. Name a file in it.");
  if (stats.size > LIMITS.fileBytes) throw fail(TOO_LARGE);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw fail(code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? NOT_UTF8 : `this cannot be read. ${message}.`);
  }
}

const TOO_LARGE = `this is larger than the limit of ${LIMITS.fileBytes / 1024} KiB. Move large manifests to files of their own.`;
const NOT_UTF8 = "this is not UTF-8 text. Save it as UTF-8, not as UTF-16 or a Windows code page.";

export const NO_BREAK_SPACE = "this is a no-break space, as a web page gives. Type an ordinary space.";

/** What text that was copied from a page brings with it, which YAML's own errors would not name. */
const PASTED: readonly [RegExp, string][] = [
  [/^```/m, "this is a Markdown fence. Remove it, and the one at the end."],
  [/(?<=^|:)\u00a0/m, NO_BREAK_SPACE],
];

/** Parses YAML within the limits. Throws a `ConfigError` with every syntax error. */
export function parseYaml(text: string, file: string): YamlFile {
  const lines = new LineCounter();
  const positionOf = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const fail = (message: string, offset: number): ConfigError =>
    new ConfigError(file, [{ path: [], message, position: positionOf(offset) }]);

  lines.addNewLine(0);
  if (text.length > LIMITS.fileBytes) throw fail(TOO_LARGE, 0);
  if (text.includes("\0")) throw fail(NOT_UTF8, 0);
  // Token by token, so that a limit stops the work where it is passed.
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  let values = 0;
  // YAML takes a lone CR for a line break, but the library does not.
  for (const lexeme of new Lexer().lex(text.replace(/\r(?!\n)/g, "\n"))) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > LIMITS.nesting) {
      throw fail(`this nests deeper than the limit of ${LIMITS.nesting} levels. Flatten it.`, parser.offset);
    }
    if (!["space", "newline", "comment"].includes(CST.tokenType(lexeme) ?? "") && ++values > LIMITS.values) {
      throw fail(`this holds more than the limit of ${LIMITS.values} keys, values and marks. Split it.`, parser.offset);
    }
  }
  tokens.push(...parser.end());

  // yaml's own search for repeated keys is quadratic, so that is left to whoever reads the values.
  const documents = [...new Composer({ uniqueKeys: false }).compose(tokens)];
  const errors = documents.flatMap((document) => document.errors);
  if (errors.length > 0) {
    for (const [form, message] of PASTED) {
      const offset = text.search(form);
      if (offset >= 0) throw fail(message, offset);
    }
    const tabs = errors.filter((error) => error.code === "TAB_AS_INDENT");
    const problems = (tabs.length > 0 ? tabs : errors.slice(0, 1)).map((error) => ({
      path: [],
      message: explain(error),
      position: positionOf(error.pos[0]),
    }));
    throw new ConfigError(file, problems);
  }
  const filled = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
  return { file, documents: filled, positionOf };
}

function explain(error: YAMLError): string {
  if (error.code === "TAB_AS_INDENT") return "YAML does not allow a tab as indentation. Use spaces.";
  return `this is not valid YAML (${error.message}). Check the indentation, and quote text that holds ": " or starts with a sign.`;
}
