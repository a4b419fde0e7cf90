import { posix } from "node:path";
import { quoted } from "../../diagnostics/wording.ts";
import { isArray, type ValueMap } from "../values/value.ts";
import { type Claim, type Contradiction, type MadeClaim, PATH, valueIn } from "./claim.ts";

/** As in Linux. */
const MAX_LINKS = 40;

/** A `..` stays, since what it leads to depends on the node's links. */
export function pathClaim(path: string, aspects: ValueMap, follows: boolean): Claim {
  const name = /\/\.?(?:\/|$)/.test(path)
    ? path.replace(/\/(?:\.?(?:\/|$))+/g, "/").replace(/(.)\/$/, "$1")
    : path;
  return { kind: PATH, name, aspects, parent: parentOf(name), follows };
}

/** `dirname` reads a character at a time, which is slow in a process that has just started. */
function parentOf(name: string): string | undefined {
  const end = name.lastIndexOf("/");
  if (end > 0) return name.slice(0, end);
  return name === "/" ? undefined : posix.dirname(name);
}

/** The claims, with each path that leads through a declared link replaced by the one that it leads to. */
export function throughLinks(claims: readonly MadeClaim[]): readonly MadeClaim[] {
  const targets = new Map<string, string>();
  for (const { claim } of claims) {
    const target = claim.kind === PATH ? claim.aspects.get("target") : undefined;
    if (typeof target === "string") targets.set(claim.name, target);
  }
  if (targets.size === 0) return claims;
  const links = new Links(targets);
  return claims.map((made) => {
    const { name, parent, aspects, follows } = made.claim;
    if (parent === undefined || (!follows && links.resolve(parent) === parent)) return made;
    const real = follows ? links.resolve(name) : posix.join(links.resolve(parent), posix.basename(name));
    return real === name ? made : { claim: pathClaim(real, aspects, false), by: made.by };
  });
}

class Links {
  readonly #targets: ReadonlyMap<string, string>;
  readonly #resolved = new Map<string, string>();

  constructor(targets: ReadonlyMap<string, string>) {
    this.#targets = targets;
  }

  resolve(path: string, followed = 0): string {
    const parent = posix.dirname(path);
    const known = this.#resolved.get(path);
    if (known !== undefined || parent === path || followed > MAX_LINKS) return known ?? path;
    // Where links form a loop, the inner call ends here.
    this.#resolved.set(path, path);
    const directory = this.resolve(parent, followed);
    const entry = directory === parent ? path : posix.join(directory, posix.basename(path));
    const target = this.#targets.get(entry) ?? this.#targets.get(path);
    const real = target === undefined ? entry : this.resolve(destination(directory, target), followed + 1);
    this.#resolved.set(path, real);
    return real;
  }
}

function destination(directory: string, target: string): string {
  return posix.join(posix.isAbsolute(target) ? "/" : directory, target, ".");
}

/** For each directory, the first path in it that must exist although something above it cannot be a directory. */
export function* blockedPaths(
  claims: readonly MadeClaim[],
  claimsOn: (path: string) => readonly MadeClaim[],
): Generator<Contradiction> {
  const checked = new Set<string>();
  for (const inner of claims) {
    const { name, parent } = inner.claim;
    if (parent === undefined || checked.has(parent) || mayBe(inner, "absent")) continue;
    for (let above = parent; !checked.has(above); above = posix.dirname(above)) {
      checked.add(above);
      const outer = claimsOn(above).find((made) => !mayBe(made, "directory") && !mayBe(made, "link"));
      if (outer === undefined) continue;
      const what = `${quoted(above)} to be ${mayBe(outer, "file") ? "a regular file" : "absent"}`;
      yield {
        claims: [outer, inner],
        explain: (first, second) => `${first} needs ${what}, and ${second} needs ${quoted(name)} inside it`,
      };
    }
  }
}

function mayBe(made: MadeClaim, type: string): boolean {
  const types = valueIn(made, "type");
  return types === null || types === type || (isArray(types) && types.includes(type));
}
