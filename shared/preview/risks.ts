import type { PreviewStep } from "../protocol/api/preview-sections.ts";
import type { PreviewView } from "../protocol/api/previews.ts";
import { counted, nameList } from "../protocol/wording.ts";
import { describeMassRemoval } from "./mass-removal.ts";
import { mayRemove, removes } from "./outline.ts";

/** What must not be overlooked, wherever in a long preview it stands. */
export function risks({ revision, sections, massRemoval }: PreviewView): string[] {
  const subject = revision === null ? "A run" : "It";
  const sentence = (verb: string, wanted: (step: PreviewStep) => unknown): string[] => {
    const found = sections.filter(({ steps }) => steps.some(wanted));
    const nodes = [...new Set(found.flatMap((section) => section.nodes))].sort();
    return nodes.length > 0
      ? [`${subject} ${verb} ${counted(nodes.length, "node")}: ${nameList(nodes)}.`]
      : [];
  };
  return [
    ...sentence("removes something from", removes),
    ...sentence("may remove something from", mayRemove),
    ...sentence("changes something that cannot be restored on", ({ irreversible }) => irreversible),
    ...sentence("can reboot", ({ reboot }) => reboot),
    ...(massRemoval ? [describeMassRemoval(massRemoval)] : []),
  ];
}
