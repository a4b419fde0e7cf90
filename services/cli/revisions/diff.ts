import { isUtf8 } from "node:buffer";
import { structuredPatch, type StructuredPatchHunk } from "diff";
import type { RevisionSummary, RevisionView } from "../../../shared/protocol/api/revisions.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { ownValue } from "../../../shared/protocol/json.ts";
import { Client, path } from "../fleet/client.ts";
import {
  type Colour,
  type JsonOption,
  type Paint,
  painterFor,
  plain,
  plainLine,
  printJsonOrText,
} from "../support/output.ts";
import { fetchFiles } from "./files.ts";
import { describeRevision } from "./render.ts";

interface FileChange {
  readonly path: string;
  readonly change: "added" | "removed" | "changed";
  /** The hunks of a unified diff, or null if the content is binary. */
  readonly diff: string | null;
}

interface RevisionDifference {
  readonly from: string;
  readonly to: string;
  readonly files: readonly FileChange[];
  /** By version. Those of two environments are not comparable, and are left out. */
  readonly secrets: readonly { name: string; from: number | null; to: number | null }[];
  readonly libraryDiffers: boolean;
}

/** Beyond this the search for the shortest diff takes too long, and the whole file is shown as replaced. */
const MAX_EDITS = 2000;

const COLOURS: Readonly<Record<string, Colour>> = { "+": "green", "-": "red", "@": "cyan" };

export async function diffRevisions(
  first: string,
  second: string | undefined,
  options: JsonOption,
): Promise<void> {
  const client = new Client();
  const read = (id: string): Promise<RevisionView> => client.get(path`/v1/revisions/${id}`);
  const to = await read(second ?? first);
  const from = await read(second === undefined ? await currentRevision(client, to.environment) : first);
  const [before, after] = await Promise.all([
    fetchFiles(client, from.id, to.id),
    fetchFiles(client, to.id, from.id),
  ]);
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort();
  const difference: RevisionDifference = {
    from: from.id,
    to: to.id,
    files: paths.map((name) => fileChange(name, before.get(name), after.get(name))),
    secrets: from.environment === to.environment ? secretChanges(from, to) : [],
    libraryDiffers: from.library !== to.library,
  };
  const heading = [`From ${describeRevision(from)}`, `To   ${describeRevision(to)}`].join("\n");
  printJsonOrText(options, difference, `${heading}\n\n${render(difference, painterFor(process.stdout))}`);
}

async function currentRevision(client: Client, environment: string): Promise<string> {
  const revisions = await client.list<RevisionSummary>("/v1/revisions", { environment });
  const id = revisions.find(({ current }) => current)?.id;
  if (id === undefined)
    throw new UserError(`No rollout has gone to all of '${environment}', so name two revisions.`);
  return id;
}

function fileChange(name: string, before: Uint8Array | undefined, after: Uint8Array | undefined): FileChange {
  const [old, next] = [Buffer.from(before ?? []), Buffer.from(after ?? [])];
  const isText = [old, next].every((content) => isUtf8(content) && !content.includes(0));
  return {
    path: name,
    change: before === undefined ? "added" : after === undefined ? "removed" : "changed",
    diff: isText ? hunksOf(old.toString(), next.toString()) : null,
  };
}

function hunksOf(old: string, next: string): string {
  const patch = structuredPatch("", "", old, next, "", "", { context: 3, maxEditLength: MAX_EDITS });
  const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;
  return (patch?.hunks ?? [replacement(old, next)])
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ])
    .map((line) => `${line}\n`)
    .join("");
}

function replacement(old: string, next: string): StructuredPatchHunk {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const marked = (sign: string, text: string): string[] =>
    linesOf(text).flatMap((line) =>
      line.endsWith("\n") ? [sign + line.slice(0, -1)] : [sign + line, "\\ No newline at end of file"],
    );
  const lengths = { oldLines: linesOf(old).length, newLines: linesOf(next).length };
  return { oldStart: 1, newStart: 1, ...lengths, lines: [...marked("-", old), ...marked("+", next)] };
}

function secretChanges(from: RevisionView, to: RevisionView): RevisionDifference["secrets"] {
  return Object.keys({ ...from.secrets, ...to.secrets })
    .sort()
    .map((name) => ({
      name,
      from: ownValue(from.secrets, name) ?? null,
      to: ownValue(to.secrets, name) ?? null,
    }))
    .filter((versions) => versions.from !== versions.to);
}

function render({ files, secrets, libraryDiffers }: RevisionDifference, paint: Paint): string {
  const version = (number: number | null): string => (number === null ? "not set" : `version ${number}`);
  const lines = [
    ...secrets.map(({ name, from, to }) => `Secret ${name}: ${version(from)} → ${version(to)}`),
    ...(libraryDiffers ? ["The standard types differ: they were pushed to different releases of Mosa."] : []),
    ...(files.length > 0 ? files.flatMap((file) => renderFile(file, paint)) : ["The files are the same."]),
  ];
  return lines.join("\n");
}

function renderFile({ path: name, change, diff }: FileChange, paint: Paint): string[] {
  const shown = plainLine(name);
  if (diff === null) return [paint("bold", `Binary file ${shown} is ${change}.`)];
  if (diff === "") return [paint("bold", `Empty file ${shown} is ${change}.`)];
  const lines = diff.slice(0, -1).split("\n");
  return [
    paint("bold", `--- ${change === "added" ? "/dev/null" : `a/${shown}`}`),
    paint("bold", `+++ ${change === "removed" ? "/dev/null" : `b/${shown}`}`),
    ...lines.map((line) => {
      const colour = COLOURS[line.charAt(0)];
      return colour ? paint(colour, plain(line)) : plain(line);
    }),
  ];
}
