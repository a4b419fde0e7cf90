import { setImmediate as nextTurn } from "node:timers/promises";
import type { Secrets } from "../../protocol/content.ts";
import { UserError } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import { type Json, type JsonObject, ownValue } from "../../protocol/json.ts";
import {
  differences,
  type Observation,
  parseProbeKey,
  type ProbeKey,
  type SealedSubject,
} from "../../protocol/probe.ts";
import { causeOf } from "../files/errors.ts";
import type { GuardShells } from "../process/guard-shells.ts";
import { fillJson } from "../secrets/fill.ts";
import { observeFile, observeLine, observePath, observeUnmanaged } from "./files.ts";
import type { ProbeContext, ProbeKinds } from "./probe-kind.ts";

const FILE_PROBES: ProbeKinds = {
  file: observeFile,
  path: observePath,
  line: observeLine,
  unmanaged: observeUnmanaged,
};

/** File probes use blocking calls, the fastest kind. After this many, the event loop gets a turn. */
const SLICE = 500;

/** Answers in the order asked. Aborting ends the guard commands that are running. */
export async function observe(
  probes: readonly ProbeKey[],
  secrets: Secrets,
  signal?: AbortSignal,
): Promise<Observation[]> {
  const round = new Round(secrets, signal);
  const answers: Observation[] = [];
  try {
    for (let start = 0; start < probes.length; start += SLICE) {
      if (start > 0) await nextTurn();
      const slice = probes.slice(start, start + SLICE).map((key) => round.answer(key));
      for (const answer of slice) answers.push(answer instanceof Promise ? await answer : answer);
    }
    return answers;
  } finally {
    await round.close();
  }
}

class Round implements ProbeContext {
  private readonly reads = new Map<unknown, unknown>();
  private shells: Promise<GuardShells> | undefined;

  constructor(
    private readonly secrets: Secrets,
    private readonly signal: AbortSignal | undefined,
  ) {}

  once<T>(read: (context: ProbeContext) => T): T {
    if (!this.reads.has(read)) this.reads.set(read, read(this));
    return this.reads.get(read) as T;
  }

  answer(key: ProbeKey): Observation | Promise<Observation> {
    try {
      const { kind, subject } = parseProbeKey(key);
      const answer = this.ask(kind, subject);
      return answer instanceof Promise ? answer.catch(failure) : answer;
    } catch (error) {
      return failure(error);
    }
  }

  async close(): Promise<void> {
    (await this.shells)?.close();
  }

  private ask(kind: string, subject: Json): Observation | Promise<Observation> {
    if (kind === "command") return this.askCommand(subject);
    if (kind === "sealed") return this.askSealed(subject as SealedSubject);
    return ownValue(FILE_PROBES, kind)?.(subject, this) ?? this.askSystem(kind, subject);
  }

  private async askCommand(subject: Json): Promise<Observation> {
    this.shells ??= import("../process/guard-shells.ts").then(
      ({ GuardShells }) => new GuardShells(this.signal),
    );
    return { succeeds: await (await this.shells).succeeds(subject) };
  }

  private async askSealed(sealed: SealedSubject): Promise<Observation> {
    try {
      const expected = fillJson(sealed.expected, this.secrets) as JsonObject;
      const hashed =
        typeof expected.content === "string" ? { ...expected, content: sha256(expected.content) } : expected;
      const observation = await this.ask(sealed.kind, fillJson(sealed.subject, this.secrets));
      if ("error" in observation) throw new UserError(JSON.stringify(observation.error));
      return { holds: differences(hashed, observation).length === 0 };
    } catch (error) {
      const { Redactor } = await import("../secrets/redactor.ts");
      return { error: new Redactor(this.secrets).text(causeOf(error)) };
    }
  }

  private async askSystem(kind: string, subject: Json): Promise<Observation> {
    const probe = ownValue(await this.once(systemProbes), kind);
    if (probe === undefined) throw new UserError(`this version of Mosa has no probe of kind '${kind}'`);
    return probe(subject, this);
  }
}

async function systemProbes(): Promise<ProbeKinds> {
  return (await import("../system/probes.ts")).SYSTEM_PROBES;
}

function failure(error: unknown): Observation {
  return { error: causeOf(error) };
}
