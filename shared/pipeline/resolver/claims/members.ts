import { quoted } from "../../diagnostics/wording.ts";
import type { Engines } from "../engines/engines.ts";
import type { Meter } from "../values/budget.ts";
import { isArray, isMap, type Value } from "../values/value.ts";
import type { Contradiction, MadeClaim } from "./claim.ts";
import { comparableText, LineSearch, linesOf, mayBeAnyLines } from "./lines.ts";

/** The aspect whose members are lines. */
export const CONTENT = "content";

/** What one claim says of a set, such as a group's members or a file's lines. The library writes it as a map. */
interface MemberRule {
  readonly made: MadeClaim;
  readonly with: ReadonlySet<string>;
  readonly without: ReadonlySet<string>;
  /** Rules out what matches this pattern, except for `with`. */
  readonly matching: string | undefined;
  /** Rules out all but `with`. */
  readonly only: boolean;
  /** Blank lines, comments and the space around a line are exempt from `only`. */
  readonly comments: boolean;
  /** It fixes all members, but they are not known before the run. */
  readonly unknown: boolean;
}

/** For each claim that rules out a member which another needs, the first such member. */
export function* disputedMembers(
  claims: readonly MadeClaim[],
  aspect: string,
  engines: Engines,
  meter: Meter,
): Generator<Contradiction> {
  const rules = claims.map((made) => ruleOf(made, made.claim.aspects.get(aspect) ?? null));
  const needed = new Map<string, MemberRule>();
  for (const rule of rules) for (const member of rule.with) if (!needed.has(member)) needed.set(member, rule);
  let search: LineSearch | undefined;
  for (const rule of rules) {
    const member =
      [...rule.without].find((each) => needed.has(each)) ??
      (rule.only ? [...needed.keys()].find((each) => !allows(rule, each)) : undefined) ??
      (rule.matching &&
        (search ??= new LineSearch(needed.keys(), engines)).find(rule.matching, rule.with, meter));
    const needing = member === undefined ? undefined : needed.get(member);
    if (member !== undefined && needing !== undefined) yield dispute(needing.made, rule.made, aspect, member);
    const other = rule.unknown ? rules.find(({ unknown }) => !unknown) : undefined;
    if (other !== undefined) yield possibleDispute(rule.made, other.made);
  }
}

function ruleOf(made: MadeClaim, value: Value): MemberRule {
  const lines = isMap(value) ? [] : linesOf(value);
  const field = (key: string): Value => (isMap(value) ? (value.get(key) ?? null) : null);
  const matching = field("matching");
  return {
    made,
    with: isMap(value) ? membersIn(field("with")) : new Set(lines),
    without: membersIn(field("without")),
    matching: typeof matching === "string" ? matching : undefined,
    only: isMap(value) ? field("only") === true : !lines.some(mayBeAnyLines),
    comments: field("comments") === true,
    unknown: field("unknown") === true,
  };
}

function membersIn(value: Value): Set<string> {
  const members = isArray(value) ? value : value === null ? [] : [value];
  return new Set(members.map((member) => comparableText(member).replace(/\r?\n$/, "")));
}

function allows(rule: MemberRule, member: string): boolean {
  return (
    rule.with.has(member) || (rule.comments && (/^\s*(?:#|$)/.test(member) || rule.with.has(member.trim())))
  );
}

function dispute(needing: MadeClaim, refusing: MadeClaim, aspect: string, member: string): Contradiction {
  const { kind, name, aspects } = needing.claim;
  const value = aspects.get(aspect) ?? null;
  const line = isMap(value) ? "a line in" : `line ${linesOf(value).indexOf(member) + 1} of`;
  const what =
    aspect === CONTENT
      ? `${line} ${quoted(name)}`
      : `${quoted(member)} among the ${aspect} of ${kind} ${quoted(name)}`;
  return {
    claims: [needing, refusing],
    explain: (first, second) => `${first} needs ${what}, and ${second} rules that out`,
  };
}

function possibleDispute(whole: MadeClaim, part: MadeClaim): Contradiction {
  const path = quoted(whole.claim.name);
  return {
    claims: [whole, part],
    explain: (first, second) =>
      `${first} fixes all of ${path}, and will undo whatever ${second} changes in it`,
    uncertain: true,
  };
}
