import type { PreviewSection } from "../protocol/api/preview-sections.ts";
import type { PreviewView } from "../protocol/api/previews.ts";
import { nameList } from "../protocol/wording.ts";

/** Where more or less may be taken back than a preview shows. */
export function ledgerCaveats({ outdated, withoutLedger, lostLedger, sections }: PreviewView): string[] {
  const caveats: [string, readonly string[]][] = [
    ["These nodes may have changed since their snapshots, so a run may do more than is shown", outdated],
    [
      "The agents of these nodes keep no ledger, so nothing is taken back there until they are upgraded",
      withoutLedger,
    ],
    [
      "The ledgers of these nodes were lost or damaged, so nothing from before then is taken back",
      lostLedger,
    ],
    [
      "A service that is no longer managed stops all the same if its package is among those removed",
      droppingServiceAndPackage(sections),
    ],
  ];
  return caveats.flatMap(([text, nodes]) => (nodes.length > 0 ? `${text}: ${nameList(nodes)}.` : []));
}

/** No snapshot says which package a service belongs to. */
function droppingServiceAndPackage(sections: readonly PreviewSection[]): string[] {
  const nodesOf = (wanted: (section: PreviewSection) => boolean): Set<string> =>
    new Set(sections.filter(wanted).flatMap(({ nodes }) => nodes));
  const losingPackage = nodesOf(({ steps }) =>
    steps.some(({ action, declaration }) => action === "remove" && declaration.startsWith("package[")),
  );
  const leavingService = nodesOf(({ unmanaged }) => unmanaged.some((each) => each.startsWith("service[")));
  return [...leavingService].filter((node) => losingPackage.has(node)).sort();
}
