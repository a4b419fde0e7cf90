import { NothingChangedError } from "../files/errors.ts";

/** A builtin's words: `PATH KEY=VALUE… -- WORD…`. An empty value is the same as none. */
export class PathArguments<Key extends string> {
  readonly path: string;
  /** The words after `--`. */
  readonly rest: readonly string[];
  private readonly values = new Map<string, string>();

  constructor([path = "", ...words]: readonly string[], keys: readonly Key[]) {
    const end = words.includes("--") ? words.indexOf("--") : words.length;
    this.path = path;
    this.rest = words.slice(end + 1);
    for (const word of words.slice(0, end)) {
      const key = keys.find((candidate) => word.startsWith(`${candidate}=`));
      if (key === undefined) {
        throw new NothingChangedError(
          `'${word}' is no option of this builtin; it takes ${keys.map((name) => `${name}=`).join(", ") || "none"}`,
        );
      }
      this.values.set(key, word.slice(key.length + 1));
    }
  }

  /** For an option whose empty value means something. */
  given(key: Key): string | undefined {
    return this.values.get(key);
  }

  text(key: Key): string | undefined {
    return this.given(key) || undefined;
  }

  flag(key: Key): boolean {
    const value = this.text(key) ?? "false";
    if (value !== "true" && value !== "false")
      throw new NothingChangedError(`${key} must be true or false, not '${value}'`);
    return value === "true";
  }
}
