import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Secrets } from "../protocol/content.ts";
import { UserError } from "../protocol/errors.ts";
import { escapedIn } from "../protocol/escapes.ts";
import { sha256 } from "../protocol/hash.ts";
import { type JsonObject, ownValue } from "../protocol/json.ts";
import { LEDGER_PROBE } from "../protocol/ledger.ts";
import {
  differences,
  type Observation,
  parseProbeKey,
  type ProbeKey,
  type SealedSubject,
} from "../protocol/probe.ts";
import { SENSITIVE_PROBE } from "../protocol/step-files.ts";
import type { Observer } from "../stdlib/descriptors/probe.ts";
import { PROBES } from "../stdlib/registry.ts";
import { causeOf } from "./files/errors.ts";
import { Keepers } from "./ledger/keepers.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { ProbeScope } from "./probe-scope.ts";
import { fillJson, withEscapedForms } from "./secrets/fill.ts";

/** File probes use blocking calls, the fastest kind. After this many probes, the event loop gets to run. */
const SLICE = 500;

/** Answers in the order asked. Aborting ends the guard commands that are running. */
export async function observe(
  probes: readonly ProbeKey[],
  secrets: Secrets,
  ledger: () => Promise<Ledger>,
  signal?: AbortSignal,
): Promise<Observation[]> {
  const round = new ProbeRound(secrets, signal, ledger);
  const answers: Observation[] = [];
  try {
    for (let start = 0; start < probes.length; start += SLICE) {
      if (start > 0) await yieldToEventLoop();
      answers.push(...(await round.answerAll(probes.slice(start, start + SLICE))));
    }
    return answers;
  } finally {
    round.close();
  }
}

/** The probes that are asked together, and what they share. */
class ProbeRound extends ProbeScope {
  private readonly observers = new Map<string, Observer>();

  constructor(
    private readonly secrets: Secrets,
    signal: AbortSignal | undefined,
    private readonly ledger: () => Promise<Ledger>,
  ) {
    super(signal);
  }

  /** Starts them all before it waits for any. An observer that answers at once costs no promise. */
  async answerAll(keys: readonly ProbeKey[]): Promise<Observation[]> {
    const started: (Observation | Promise<Observation>)[] = [];
    for (const key of keys) {
      try {
        const { kind, subject } = parseProbeKey(key);
        const observer = this.observers.get(kind) ?? (await this.load(kind));
        const answer = observer(subject, this);
        started.push(answer instanceof Promise ? answer.catch(failure) : answer);
      } catch (error) {
        started.push(failure(error));
      }
    }
    const answers: Observation[] = [];
    for (const answer of started) answers.push(answer instanceof Promise ? await answer : answer);
    return answers;
  }

  private async load(kind: string): Promise<Observer> {
    // The host takes note of the question, and has nothing to answer.
    if (kind === SENSITIVE_PROBE) return () => ({});
    const observer = await (kind === LEDGER_PROBE ? this.loadLedger() : this.loadStandard(kind));
    if (observer === undefined) throw new UserError(`this version of Mosa has no probe of kind '${kind}'`);
    this.observers.set(kind, observer);
    return observer;
  }

  private async loadStandard(kind: string): Promise<Observer | undefined> {
    return kind === "sealed"
      ? (subject) => this.observeSealed(subject as SealedSubject)
      : PROBES.get(kind)?.load();
  }

  private async loadLedger(): Promise<Observer> {
    const { observeLedger } = await import("./ledger/restoration.ts");
    const context = { ledger: await this.ledger(), keepers: new Keepers(), probes: this };
    return (subject) => observeLedger(subject, context);
  }

  /** Compares on the node, so that neither a secret nor its hash leaves it. */
  private async observeSealed({ kind, subject, ...sealed }: SealedSubject): Promise<Observation> {
    try {
      const expected = fillJson(sealed.expected, this.secrets) as JsonObject;
      const hashed =
        typeof expected.content === "string" ? { ...expected, content: sha256(expected.content) } : expected;
      const observer = this.observers.get(kind) ?? (await this.load(kind));
      const observation = await observer(fillJson(subject, this.secrets), this);
      if ("error" in observation) throw new UserError(JSON.stringify(observation.error));
      const differing = differences(hashed, observation).map(({ field }) => field);
      if (differing.length === 0) return { holds: true };
      if (kind !== "file" || typeof subject !== "string") return { holds: false };
      const fields = openFields(sealed.expected, observation);
      return { holds: false, sameContent: !differing.includes("content"), fields };
    } catch (error) {
      const { Redactor } = await import("./secrets/redactor.ts");
      const secrets = withEscapedForms(this.secrets, escapedIn([subject, sealed.expected]));
      return { error: new Redactor(secrets).text(causeOf(error)) };
    }
  }
}

/** What was seen of the fields that are expected without a secret, the content aside. */
function openFields(expected: JsonObject, observation: Observation): JsonObject {
  return Object.fromEntries(
    Object.entries(expected)
      .filter(([field, value]) => field !== "content" && typeof value !== "object")
      .map(([field]) => [field, ownValue(observation, field) ?? null]),
  );
}

function failure(error: unknown): Observation {
  return { error: causeOf(error) };
}
