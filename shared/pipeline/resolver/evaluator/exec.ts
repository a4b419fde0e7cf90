import { posix } from "node:path";
import type { Text } from "../../../protocol/content.ts";
import { DAY, parseDuration, SECOND } from "../../../protocol/duration.ts";
import { type Guard, probeKey } from "../../../protocol/probe.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { quoted } from "../../diagnostics/wording.ts";
import type { DeclarationNode } from "../../parser/ast.ts";
import type { Claim } from "../claims/claim.ts";
import { pathClaim } from "../claims/paths.ts";
import type { EvaluationContext } from "../compiler/frame.ts";
import type { Exec, ExecOptions } from "../declaration.ts";
import { EXEC_TYPE } from "../binder/definition.ts";
import type { ExecArguments, GuardArgument, CommandWord } from "../binder/exec-signature.ts";
import type { Meter } from "../values/budget.ts";
import { setOwn } from "../values/json.ts";
import { mismatch } from "../values/mismatch.ts";
import { scalarText, wireText } from "../values/text.ts";
import {
  amountOf,
  isArray,
  ProbeValue,
  type Expectation,
  Secret,
  type Value,
  type ValueMap,
} from "../values/value.ts";
import { expectationOf, refuseReservedKey } from "../values/expectation.ts";

const MAX_TIMEOUT = 24 * DAY;
const MAX_RETRIES = 1000;

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

/** Builds an exec from arguments whose types have been checked. */
export class ExecReader {
  /** Set by `read` if the exec is a plain write. */
  claim: Claim | undefined;
  readonly #arguments: ExecArguments;
  readonly #site: DeclarationNode;
  readonly #evaluation: EvaluationContext;

  constructor(passed: ExecArguments, site: DeclarationNode, evaluation: EvaluationContext) {
    this.#arguments = passed;
    this.#site = site;
    this.#evaluation = evaluation;
  }

  read(name: string): Exec {
    const { command: written = name, stdin, refresh_only: refreshOnly = false } = this.#arguments;
    const { undo, keep = false } = this.#arguments;
    const command = this.#command("command", written);
    if (typeof stdin === "string") this.#evaluation.budget.read(stdin.length, this.#site);
    if (stdin instanceof Secret) this.#evaluation.budget.read(JSON.stringify(stdin.parts).length, this.#site);
    const options = this.#options();
    const guards = this.#guards(command, options);
    return {
      command,
      stdin: stdin instanceof Secret ? wireText(stdin) : stdin,
      guards,
      verify: this.#verifyMode(guards),
      refreshOnly,
      options,
      undo: undo === undefined ? undefined : this.#command("undo", undo),
      keep,
      change: undefined,
    };
  }

  #command(argument: string, written: string | readonly CommandWord[]): Exec["command"] {
    const command =
      typeof written === "string" ? this.#word(argument, written) : this.#words(argument, written);
    if (command.length === 0) throw this.#refuse(argument, "The command is empty.");
    return command;
  }

  #options(): ExecOptions {
    const { env, cwd, user, timeout, retries, returns, settles, reboot, batch, parallel, sensitive } =
      this.#arguments;
    const options: Writable<ExecOptions> = {};
    if (env !== undefined && env.size > 0) options.env = this.#environment(env);
    if (cwd !== undefined) options.cwd = this.#word("cwd", cwd);
    if (user !== undefined) options.user = this.#word("user", user);
    if (timeout !== undefined) options.timeoutMs = this.#timeout(timeout);
    if (retries !== undefined && retries !== 0)
      options.retries = this.#count("retries", retries, MAX_RETRIES);
    if (returns !== undefined) options.returns = this.#returns(returns);
    if (settles !== undefined) options.settles = this.#execNames(settles);
    if (reboot) options.reboot = true;
    if (batch !== undefined)
      options.batch = this.#words("batch", typeof batch === "string" ? [batch] : batch);
    if (parallel) options.parallel = true;
    if (sensitive) options.sensitive = true;
    return options;
  }

  /** Only `unless` and `creates` describe a step's effect. An `onlyif`, or any guard of a refresh, may be just an excuse. */
  #verifyMode(guards: readonly Guard[]): Exec["verify"] {
    const { verify, reboot, refresh_only: refreshOnly } = this.#arguments;
    if (verify === true) {
      if (guards.length === 0)
        throw this.#refuse("verify", "verify needs a guard: unless, onlyif or creates.");
      if (reboot) throw this.#refuse("verify", "A reboot cannot be verified.");
      return "fail";
    }
    if (verify === false || reboot || refreshOnly || !guards.some(({ mode }) => mode === "unless"))
      return undefined;
    return this.#site.file.library && this.#evaluation.edition.verifiedSteps ? "fail" : "warn";
  }

  #word(argument: string, word: CommandWord): string {
    const text = scalarText(word) ?? "";
    this.#evaluation.budget.read(text.length, this.#site);
    if (text.includes("\0")) throw this.#refuse(argument, `${argument} cannot hold a NUL character.`);
    return text;
  }

  #words(argument: string, words: readonly CommandWord[]): string[] {
    return words.map((word) => this.#word(argument, word));
  }

  #environment(env: ValueMap): Record<string, Text> {
    const variables: Record<string, Text> = {};
    for (const [name, value] of env) {
      if (!/^[^=\0]+$/.test(name))
        throw this.#refuse("env", `${quoted(name)} cannot name an environment variable.`);
      refuseReservedKey(name, this.#meter("env"));
      if (value === null) continue;
      const text = value instanceof Secret ? value : scalarText(value);
      if (text === undefined)
        throw mismatch(
          `The variable ${name} must be a string`,
          value,
          this.#span("env"),
          undefined,
          "invalid-argument",
        );
      setOwn(variables, name, typeof text === "string" ? this.#word("env", text) : wireText(text));
    }
    return variables;
  }

  #timeout(timeout: CommandWord): number {
    const milliseconds =
      typeof timeout === "string" ? parseDuration(timeout) : Math.round((amountOf(timeout) ?? 0) * SECOND);
    if (milliseconds !== undefined && milliseconds > 0 && milliseconds <= MAX_TIMEOUT) return milliseconds;
    throw this.#refuse(
      "timeout",
      "timeout must be a duration such as '30s', '5m' or '2h', or a number of seconds, up to 24 days.",
    );
  }

  #returns(returns: NonNullable<ExecArguments["returns"]>): number[] {
    const codes: readonly Value[] = isArray(returns) ? returns : [returns];
    if (codes.length === 0) throw this.#refuse("returns", "returns must list at least one exit code.");
    return codes.map((code) => this.#count("returns", code, 255));
  }

  #execNames(references: NonNullable<ExecArguments["settles"]>): string[] {
    return [references].flat().map(({ type, name }) => {
      if (type === EXEC_TYPE && name !== undefined) return name;
      throw this.#refuse("settles", "settles takes execs, each by its name, as in exec['reload'].");
    });
  }

  #count(argument: string, value: Value, most: number): number {
    if (typeof value === "number" && value >= 0 && value <= most) return value;
    throw mismatch(
      `${argument} takes integers from 0 to ${most}`,
      value,
      this.#span(argument),
      undefined,
      "invalid-argument",
    );
  }

  #guards(command: Exec["command"], options: ExecOptions): Guard[] {
    const { unless, onlyif, creates } = this.#arguments;
    const guards: Guard[] = [];
    if (creates !== undefined)
      guards.push({
        probe: probeKey("path", this.#created(creates)),
        expected: { exists: true },
        mode: "unless",
      });
    if (unless !== undefined) this.#addGuards(guards, "unless", unless, options);
    if (onlyif !== undefined) this.#addGuards(guards, "onlyif", onlyif, options);
    // The copy has no spare slots, which saves memory over many thousands of execs.
    return guards.length > 0 ? guards.slice() : this.#plainWriteGuards(command, options);
  }

  /** A command that is exactly `cat > PATH` gets a guard: it is fulfilled when the file equals its input. */
  #plainWriteGuards(command: Exec["command"], { batch }: ExecOptions): Guard[] {
    const { stdin, refresh_only: refreshOnly } = this.#arguments;
    if (stdin === undefined || typeof command !== "string" || batch) return [];
    const path = plainlyWrittenPath(command);
    if (path === undefined) return [];
    const content = new Map([["content", stdin]]);
    if (this.#evaluation.edition.plainWriteClaims && !refreshOnly)
      this.claim = pathClaim(path, new Map([["type", "file"], ...content]), true);
    const expectation = expectationOf("file", path, content, this.#meter("stdin"), this.#evaluation.hashes);
    return [{ ...expectation, mode: "unless" }];
  }

  #created(written: string): string {
    const path = this.#word("creates", written);
    if (path.startsWith("/")) return path;
    const { cwd } = this.#arguments;
    if (cwd?.startsWith("/")) return posix.join(cwd, path);
    throw this.#refuse("creates", "creates must be an absolute path, or one that starts at an absolute cwd.");
  }

  #addGuards(guards: Guard[], mode: Guard["mode"], guard: GuardArgument, options: ExecOptions): void {
    const members: readonly Value[] = isArray(guard) ? guard : [guard];
    const expectations = members.every((member) => member instanceof ProbeValue)
      ? members.map(({ expectation }) => expectation)
      : [this.#commandExpectation(mode, guard, options)];
    expectations.forEach(({ probe, expected }) => guards.push({ probe, expected, mode }));
  }

  #commandExpectation(mode: Guard["mode"], guard: Value, { cwd, user, timeoutMs }: ExecOptions): Expectation {
    const asText = (word: Value): Value =>
      word instanceof Secret ? word : this.#word(mode, scalarText(word) ?? "");
    const env = [...(this.#arguments.env ?? [])].filter(([, value]) => value !== null);
    const subject = new Map<string, Value>([["command", isArray(guard) ? guard.map(asText) : asText(guard)]]);
    if (env.length > 0) subject.set("env", new Map(env.map(([name, value]) => [name, asText(value)])));
    if (cwd !== undefined) subject.set("cwd", cwd);
    if (user !== undefined) subject.set("user", user);
    if (timeoutMs !== undefined) subject.set("timeoutMs", timeoutMs);
    return expectationOf(
      "command",
      subject,
      new Map([["succeeds", true]]),
      this.#meter(mode),
      this.#evaluation.hashes,
    );
  }

  #span(argument: string): Span {
    return this.#site.arguments.find(({ key }) => key === argument)?.value ?? this.#site.title;
  }

  #meter(argument: string): Meter {
    return { budget: this.#evaluation.budget, span: this.#span(argument) };
  }

  #refuse(argument: string, message: string): DiagnosticError {
    return new DiagnosticError("invalid-argument", message, this.#span(argument));
  }
}

/** The pattern is no constant, since building its classes of letters would slow every start. */
function plainlyWrittenPath(command: string): string | undefined {
  return /^cat > (\/[\p{L}\p{N}_.+@%:,=/-]+)$/u.exec(command)?.[1];
}
