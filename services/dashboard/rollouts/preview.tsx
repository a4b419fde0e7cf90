import type { VNode } from "preact";
import { fold } from "../../../shared/preview/folding.ts";
import { ledgerCaveats } from "../../../shared/preview/ledger-caveats.ts";
import {
  foldRechecks,
  outlineOf,
  outlineOfGuards,
  type StepOutline,
  summarizeSection,
} from "../../../shared/preview/outline.ts";
import { risks } from "../../../shared/preview/risks.ts";
import type { PreviewSection, PreviewStep } from "../../../shared/protocol/api/preview-sections.ts";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { stepNote } from "../../../shared/protocol/step-wording.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { Banner } from "../components/banner.tsx";
import { LeftBehindBanner } from "../components/left-behind.tsx";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Changes, Diagnostics } from "../components/changes.tsx";
import { Diff } from "../components/diff.tsx";
import { Icon } from "../components/icon.tsx";
import { TruncatedList, NodeNames } from "../components/lists.tsx";
import { Card, Loaded } from "../components/page.tsx";
import { Glyph } from "../components/state.tsx";
import { Ago } from "../components/time.tsx";

/** What the rollout was expected to change when it started. */
export function Preview({ rollout }: { readonly rollout: string }): VNode {
  const live = useLive<PreviewView>(url`/v1/rollouts/${rollout}/preview`, Infinity);
  const oldestAt = live.value?.snapshots?.oldestAt;
  return (
    <Card
      title="Preview"
      aside={
        oldestAt && (
          <span>
            Oldest snapshot <Ago at={oldestAt} />
          </span>
        )
      }
    >
      {live.error?.status === 404 ? (
        <p class="padded quiet">{live.error.message}</p>
      ) : (
        <Loaded live={live}>{(view) => <Findings view={view} />}</Loaded>
      )}
    </Card>
  );
}

function Findings({ view }: { readonly view: PreviewView }): VNode {
  const { sections, rechecks } = foldRechecks(view.sections);
  const allRisks = risks(view);
  return (
    <>
      {allRisks.length > 0 && (
        <div class="padded">
          <Banner state={view.massRemoval ? "failed" : "drifted"} title="Risks">
            {allRisks.map((risk) => (
              <p key={risk}>{risk}</p>
            ))}
          </Banner>
        </div>
      )}
      <TruncatedList items={sections} initial={8}>
        {(section) => (
          <Section key={sections.indexOf(section)} section={section} isOpen={section === sections[0]} />
        )}
      </TruncatedList>
      {rechecks && <p class="padded quiet">{rechecks}</p>}
      <TruncatedList items={view.leftBehind} initial={4}>
        {({ nodes, things }) => (
          <div class="padded" key={nodes.join()}>
            <LeftBehindBanner all={things}>
              <NodeNames names={nodes} />
            </LeftBehindBanner>
          </div>
        )}
      </TruncatedList>
      {ledgerCaveats(view).map((caveat) => (
        <p key={caveat} class="padded quiet">
          {caveat}
        </p>
      ))}
      {view.warnings.length > 0 && (
        <div class="padded">
          <Diagnostics diagnostics={view.warnings} />
        </div>
      )}
    </>
  );
}

function Section({ section, isOpen }: { readonly section: PreviewSection; readonly isOpen: boolean }): VNode {
  const { outcome, nodes, steps, newGuards, unmanaged, diagnostics, varies } = section;
  const errors = fold(diagnostics, ({ message }) => message).map(({ variant, caption }) => ({
    ...variant,
    message: caption ? `${variant.message} (${caption})` : variant.message,
  }));
  return (
    <details class="group" open={isOpen}>
      <summary>
        <Glyph state={outcome} />
        <b>{nodes.length === 1 ? nodes[0] : counted(nodes.length, "node")}</b>
        <span class="quiet">{summarizeSection(section)}</span>
        <Icon name="chevron" />
      </summary>
      <div class="stack tight">
        {nodes.length > 1 && <NodeNames names={nodes} />}
        <Diagnostics diagnostics={errors} />
        <TruncatedList items={steps} initial={10}>
          {(step) => <Change key={steps.indexOf(step)} step={step} />}
        </TruncatedList>
        <TruncatedList items={newGuards} initial={10}>
          {({ declaration, guards }) => (
            <div class="change-item" key={declaration}>
              <p>
                <code>{declaration}</code> <span class="tag">new guard</span>
              </p>
              <Commands commands={outlineOfGuards(guards)} />
            </div>
          )}
        </TruncatedList>
        {varies && <p class="quiet">The values differ from node to node, and only one node's were kept.</p>}
        <TruncatedList items={unmanaged} initial={10}>
          {(declaration) => (
            <p key={declaration}>
              <code>{declaration}</code> <span class="tag">no longer managed</span>
            </p>
          )}
        </TruncatedList>
      </div>
    </details>
  );
}

function Change({ step }: { readonly step: PreviewStep }): VNode {
  const { places, changes, commands, caveats, diff } = outlineOf(step);
  const note = stepNote(step);
  return (
    <div class="change-item">
      <p>
        <code>{step.name}</code> {step.action === "remove" && <span class="tag">removes</span>}
        {note && <span class="tag">{note}</span>}
        <small class="quiet">{places}</small>
      </p>
      {changes.length > 0 && (
        <Changes changes={changes.map(({ variant, caption }) => ({ ...variant, caption }))} />
      )}
      <Commands commands={commands} />
      {caveats.map((caveat) => (
        <p class="quiet" key={caveat}>
          {caveat}
        </p>
      ))}
      {diff.length > 0 && <Diff text={diff.join("\n")} />}
    </div>
  );
}

function Commands({ commands }: Pick<StepOutline, "commands">): VNode {
  return (
    <>
      {commands.map(({ variant, caption }, index) => (
        <div key={index}>
          {caption && <p class="quiet">{caption}</p>}
          <pre class="code wrapped">{variant.join("\n")}</pre>
        </div>
      ))}
    </>
  );
}
