import { type Span, textOf } from "../diagnostics/span.ts";

const WIDTH = 100;
const INDENT = "  ";

/** Formatted text in the making. It puts each comment of the source back between the lines that it stood between. */
export class LineWriter {
  readonly #source: string;
  readonly #comments: readonly Span[];
  readonly #lines: string[] = [];
  #line = "";
  #depth = 0;
  #nextComment = 0;
  /** Whether the line ends in a comment, which would swallow more. */
  #commented = false;
  /** Whether the line opens the file or a bracket, so that no empty line should follow. */
  #opening = true;

  constructor(source: string, comments: readonly Span[]) {
    this.#source = source;
    this.#comments = comments;
  }

  write(text: string): void {
    this.#line += text;
  }

  /** Whether text fits on the line, with room for a comma or a brace after it. */
  fits(text: string): boolean {
    const newline = text.indexOf("\n");
    const column = this.#line.length - (this.#line.lastIndexOf("\n") + 1);
    return column + (newline < 0 ? text.length : newline) <= WIDTH - 2;
  }

  hasComments(start: number, end: number): boolean {
    for (let index = this.#nextComment; (this.#comments[index]?.start ?? end) < end; index++) {
      if ((this.#comments[index]?.start ?? end) >= start) return true;
    }
    return false;
  }

  /** Starts a line for what stands at an offset of the source. An empty line before it is kept, or `apart` adds one. */
  startLine(offset: number, apart = false): void {
    const placed = this.#placeComments(offset, apart);
    this.#break((apart && !placed) || this.#gapBefore(offset) > 1);
  }

  /** Writes lines one level deeper, between brackets. `end` is just after the closing one in the source. */
  bracket(open: string, close: string, end: number, lines: () => void): void {
    this.write(open);
    this.#opening = true;
    this.#depth++;
    lines();
    this.#placeComments(end, false);
    this.#depth--;
    this.#break(false);
    this.write(close);
  }

  finish(): string {
    this.#placeComments(this.#source.length, false);
    this.#break(false);
    return this.#lines.map((line) => `${line}\n`).join("");
  }

  /** Tells whether any comment got a line of its own. */
  #placeComments(before: number, apart: boolean): boolean {
    let placed = false;
    for (
      let comment;
      (comment = this.#comments[this.#nextComment]) && comment.start < before;
      this.#nextComment++
    ) {
      const gap = this.#gapBefore(comment.start);
      if (gap === 0 && this.#line !== "" && !this.#commented) this.write(" ");
      else {
        this.#break(gap > 1 || (apart && !placed));
        placed = true;
      }
      this.write(textOf(comment).trimEnd());
      this.#commented = !textOf(comment).startsWith("/*");
    }
    return placed;
  }

  /** The line breaks between an offset and what comes before it. */
  #gapBefore(offset: number): number {
    let breaks = 0;
    for (let index = offset - 1; index >= 0 && " \t\n".includes(this.#source.charAt(index)); index--) {
      if (this.#source[index] === "\n") breaks++;
    }
    return breaks;
  }

  #break(emptyLine: boolean): void {
    if (this.#line !== "") this.#lines.push(this.#line);
    if (emptyLine && !this.#opening) this.#lines.push("");
    this.#line = INDENT.repeat(this.#depth);
    this.#commented = false;
    this.#opening = false;
  }
}
