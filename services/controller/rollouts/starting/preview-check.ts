import { massRemovalOn } from "../../../../shared/preview/mass-removal.ts";
import type { MassRemoval, PreviewGroup, PreviewView } from "../../../../shared/protocol/api/previews.ts";
import { SECOND } from "../../../../shared/protocol/duration.ts";
import { HttpError } from "../../http/errors.ts";
import type { PreviewRequest, Previews } from "../../previews/previews.ts";

export interface CleanPreview {
  readonly preview: PreviewView;
  /** Of the nodes that have changes, or may. */
  readonly signatures: ReadonlyMap<string, string>;
  /** Among the rollout's own nodes. */
  readonly massRemoval: MassRemoval | undefined;
}

const WAIT_MS = 100 * SECOND;

/** Requires a preview that covers the nodes and finds no error on any. Without one given, it makes its own. */
export async function requireCleanPreview(
  previews: Previews,
  wanted: PreviewRequest,
  given: string | undefined,
): Promise<CleanPreview> {
  const { id, revision, takesBack } = await (given === undefined
    ? previews.start(wanted)
    : previews.find(given));
  if (revision !== wanted.revision) throw new HttpError(409, `Preview ${id} is of another revision.`);
  if (takesBack !== undefined) throw new HttpError(409, `Preview ${id} is of a rollback.`);
  const preview = await previews.waitFor(id, WAIT_MS);
  if (preview.state === "failed") throw new HttpError(409, `Preview ${id} failed. ${preview.reason}`);
  if (preview.state !== "done") {
    throw new HttpError(
      409,
      `Preview ${id} is not done; is a worker running? Name it as 'preview' when you try again.`,
    );
  }

  const previewed = new Map((await previews.nodes(preview)).map((node) => [node.name, node]));
  const signatures = new Map<string, string>();
  for (const name of wanted.nodes) {
    const found = previewed.get(name);
    if (found === undefined)
      throw new HttpError(409, `Preview ${id} does not cover ${name}, which is selected now. Preview again.`);
    const signature = found.outcome === "unknown" ? "unknown" : found.signature;
    if (signature !== null) signatures.set(name, signature);
  }
  const view = await previews.view(preview);
  const broken = wanted.nodes.filter((name) => previewed.get(name)?.outcome === "error");
  if (broken.length > 0) throw new HttpError(422, describeErrors(broken, view.groups));
  const massRemoval = massRemovalOn(wanted.nodes.flatMap((name) => previewed.get(name) ?? []));
  return { preview: view, signatures, massRemoval };
}

function describeErrors([first = "", ...others]: readonly string[], groups: readonly PreviewGroup[]): string {
  const diagnostic = groups.find(({ nodes }) => nodes.includes(first))?.diagnostics[0];
  const place = diagnostic?.place;
  const where = place ? `${place.file}:${place.line}:${place.column}: ` : "";
  const nodes = others.length === 0 ? first : `${first} and ${others.length} more`;
  return `The policy does not evaluate on ${nodes}, so nothing was applied: ${where}${diagnostic?.message}`;
}
