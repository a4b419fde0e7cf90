import type { Forgotten } from "../../../shared/protocol/api/nodes.ts";
import type { LeftBehind } from "../../../shared/protocol/ledger.ts";
import {
  describeLeftBehind,
  LEFT_BEHIND_HEADING,
  whyLeftBehind,
} from "../../../shared/protocol/left-behind.ts";
import { counted, grouped } from "../../../shared/protocol/wording.ts";
import { type Paint, plainLine } from "../support/output.ts";
import { indented } from "./details.ts";

const MAX_LISTED = 20;

/** A line for each. Empty if there is nothing. `rest` says where to see those that a long list leaves out. */
export function renderLeftBehind(all: readonly LeftBehind[], paint: Paint, rest?: string): string {
  if (all.length === 0) return "";
  return [paint("yellow", `${LEFT_BEHIND_HEADING}:`), ...indented(leftBehindLines(all, paint, rest), 2)].join(
    "\n",
  );
}

export function leftBehindLines(all: readonly LeftBehind[], paint: Paint, rest?: string): string[] {
  const listed = rest === undefined ? all : all.slice(0, MAX_LISTED);
  const lines = listed.map(
    (each) =>
      `${plainLine(describeLeftBehind(each))}  ${paint("dim", plainLine(`${each.declaration}; ${whyLeftBehind(each)}`))}`,
  );
  const more = listed.length < all.length ? [`and ${grouped(all.length - listed.length)} more; ${rest}`] : [];
  return [...lines, ...more];
}

/** What remains, after a count of what was forgotten if anything was to be. */
export function renderForgetting(
  { forgotten, leftBehind }: Forgotten,
  isAsked: boolean,
  paint: Paint,
): string {
  const done = isAsked ? `Forgot ${counted(forgotten.length, "thing")}.\n` : "";
  return done + (renderLeftBehind(leftBehind, paint) || "Nothing is left behind.");
}
