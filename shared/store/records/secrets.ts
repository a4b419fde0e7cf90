import { MINUTE } from "../../protocol/duration.ts";
import type { Configuration } from "../../protocol/nodes/configuration.ts";
import { ownValue } from "../../protocol/json.ts";
import { matchesSelector, parseSelector, type Selector } from "../../protocol/nodes/selector.ts";
import type { RevisionContent } from "./revisions.ts";
import type { Store } from "../store.ts";
import { type ExpiringValue, expiringValue, table } from "../table.ts";

export interface SecretRecord {
  readonly environment: string;
  readonly name: string;
  /** The newest version. The record outlives a deletion, so that no number ever stands for two values. */
  readonly version: number;
  /** The versions whose values are stored, oldest first. A deleted secret has none. */
  readonly kept: readonly number[];
  /** The nodes that may have it, in any version. */
  readonly select?: string;
  readonly updatedAt: number;
  readonly updatedBy: string;
}

/** An encrypted value, and the id of the key that opens it. */
export interface Sealed {
  readonly key: string;
  readonly box: string;
}

export const SECRETS = table<SecretRecord>("secrets");
export const SECRET_VALUES = table<Sealed>("secret-values");

/** Redis knows keys by their ids only. */
export interface KeyUse {
  readonly active: string;
  readonly retired: readonly string[];
}

/** One row, `secrets`, from the first secret on. Until then the first key in the file is the active one. */
export const KEY_USES = table<KeyUse>("key-uses");

/** The ids of the keys that a controller holds, as it answered one check. */
export function heldKeysOf(check: string, controller: string): ExpiringValue<string[]> {
  return expiringValue(`key-roll-call:${check}:${controller}`, MINUTE);
}

export function secretId(environment: string, name: string): string {
  return `${environment}/${name}`;
}

export function secretValueId(environment: string, name: string, version: number): string {
  return `${secretId(environment, name)}/${version}`;
}

/** Which nodes may have the secrets that a revision pins. It takes no key to know, and holds no value. */
export interface SecretRules {
  readonly environment: string;
  /** `selector` is missing for a version that has been deleted. */
  readonly pinned: ReadonlyMap<string, { readonly version: number; readonly selector?: Selector }>;
}

export async function readSecretRules(
  store: Store,
  { environment, secrets }: Pick<RevisionContent, "environment" | "secrets">,
  names: readonly string[] = Object.keys(secrets),
): Promise<SecretRules> {
  const ids = names.map((name) => secretId(environment, name));
  const pinned = (await store.getMany(SECRETS, ids)).flatMap((record) => {
    const version = record && ownValue(secrets, record.name);
    if (record === undefined || version === undefined) return [];
    const selector = record.kept.includes(version) ? parseSelector(record.select ?? "") : undefined;
    return [[record.name, { version, selector }] as const];
  });
  return { environment, pinned: new Map(pinned) };
}

/** Why a node cannot have one of these secrets, if that is so. */
export function secretRefusal(
  rules: SecretRules,
  node: Configuration,
  names: readonly string[],
): string | undefined {
  return names.map((name) => refusalOf(rules, node, name)).find((refusal) => refusal !== undefined);
}

function refusalOf(
  { environment, pinned }: SecretRules,
  node: Configuration,
  name: string,
): string | undefined {
  if (node.chef_environment !== environment) {
    return `The secret '${name}' is for nodes of '${environment}', where this revision is from, and the node is in '${node.chef_environment}'. Roll a policy out there.`;
  }
  const pin = pinned.get(name);
  if (pin === undefined) {
    return `The secret '${name}' was not set in '${environment}' when this policy was pushed. Set it with 'mosa secret set', then roll the policy out.`;
  }
  if (pin.selector === undefined) {
    return `Version ${pin.version} of the secret '${name}' has been deleted from '${environment}'.`;
  }
  return matchesSelector(pin.selector, node)
    ? undefined
    : `The --select of the secret '${name}' does not allow this node to have it.`;
}
