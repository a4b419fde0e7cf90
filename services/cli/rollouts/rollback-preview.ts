import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import type { RollbackPreview, RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { nameList } from "../../../shared/protocol/wording.ts";
import { type Client, path } from "../fleet/client.ts";
import { cancellingOnSignal } from "../previews/interruption.ts";
import { awaitPreview } from "../previews/request.ts";
import { renderPreview } from "../previews/text.ts";
import { type JsonOption, type Paint, painterFor, printJsonOrText } from "../support/output.ts";

/** Prints what a rollback would change, and changes nothing. */
export async function previewRollback(
  client: Client,
  id: string,
  query: string,
  options: JsonOption,
): Promise<void> {
  const starting = client.post<RollbackPreview>(path`/v1/rollouts/${id}/rollback-preview` + query);
  const previews = await cancellingOnSignal(
    client,
    starting.then((started) => started.previews),
    (ids) => Promise.all(ids.map((preview) => awaitPreview(client, preview))),
  );
  const started = await starting;
  printJsonOrText(options, { ...started, previews }, render(previews, started, painterFor(process.stdout)));
  if (previews.some(({ tally }) => tally.error > 0)) process.exitCode = 1;
}

/** The previews that a rollback made as it began. The rollback goes on whether or not they can be read. */
export async function describeRollback(
  client: Client,
  id: string,
  paint: Paint,
): Promise<string | undefined> {
  try {
    const { rollbackPreview } = await client.get<RolloutView>(path`/v1/rollouts/${id}`);
    if (!rollbackPreview) return undefined;
    const previews = await Promise.all(
      rollbackPreview.previews.map((preview) => client.get<PreviewView>(path`/v1/previews/${preview}`)),
    );
    return render(previews, rollbackPreview, paint);
  } catch (error) {
    if (error instanceof UserError) return `The rollback's preview cannot be shown. ${error.message}`;
    throw error;
  }
}

function render(
  previews: readonly PreviewView[],
  { unassigned, emptyRevision }: RollbackPreview,
  paint: Paint,
): string {
  const sections = previews.flatMap((preview) => [
    paint(
      "bold",
      preview.revision === emptyRevision
        ? "Back to an empty revision, as there was none before:"
        : `Back to revision ${preview.revision?.slice(0, 12)}:`,
    ),
    preview.state === "done" ? renderPreview(preview, paint) : "Its preview was not done in time.",
  ]);
  if (unassigned.length > 0)
    sections.push(`With no earlier revision, and so left as they are: ${nameList(unassigned)}`);
  return sections.join("\n\n") || "No node has this rollout's revision, so there is nothing to undo.";
}
