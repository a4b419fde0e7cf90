import { StringDecoder } from "node:string_decoder";
import type { Redactor } from "../secrets/redactor.ts";

/** Of a step's output, this many characters are kept from the start, and as many from the end. */
export const KEPT_CHARACTERS = 32 * 1024;
/** Past this much, output is no longer passed on as it comes. */
export const LIVE_CHARACTERS = 1024 * 1024;

/** Collects a step's output in bounded memory. Nothing is kept or passed on before it is redacted. */
export class StepOutput {
  private decoder: StringDecoder | undefined;
  /** The end of the text so far, if it may be the start of a secret. */
  private held = "";
  private head = "";
  private tail = "";
  private total = 0;

  constructor(
    private readonly redactor: Redactor,
    private readonly onText: (text: string) => void,
  ) {}

  write(chunk: Buffer | string): void {
    this.decoder ??= new StringDecoder();
    const { safe, held } = this.redactor.split(this.held + this.decoder.write(chunk));
    this.held = held;
    this.keep(safe);
  }

  end(): string {
    this.keep(this.redactor.text(this.held + (this.decoder?.end() ?? "")));
    this.held = "";
    const omitted = this.total - this.head.length - this.tail.length;
    return omitted === 0
      ? this.head + this.tail
      : `${this.head}\n[… ${omitted} characters left out …]\n${this.tail}`;
  }

  private keep(text: string): void {
    if (text === "") return;
    if (this.total < LIVE_CHARACTERS) {
      const room = LIVE_CHARACTERS - this.total;
      this.onText(text.length < room ? text : `${text.slice(0, room)}\n[… the rest is not shown live …]\n`);
    }
    this.total += text.length;
    const taken = KEPT_CHARACTERS - this.head.length;
    this.head += text.slice(0, taken);
    this.tail = (this.tail + text.slice(taken).slice(-KEPT_CHARACTERS)).slice(-KEPT_CHARACTERS);
  }
}
