import type { ComponentChildren, VNode } from "preact";
import type { Excerpt } from "../../../shared/protocol/api/dashboard.ts";
import type { LiveOutput } from "../../../shared/protocol/api/runs.ts";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Changes, Source, informativeChanges } from "../components/changes.tsx";
import { Diff } from "../components/diff.tsx";
import { Status } from "../components/state.tsx";
import { withoutColours } from "../components/format.ts";
import type { ShownStep } from "./steps.ts";

interface Props {
  readonly run: string;
  readonly step: ShownStep;
  readonly excerpt: Excerpt | undefined;
}

export function StepDetails({ run, step, excerpt }: Props): VNode {
  const { name, state, result, command, declaration, place } = step;
  const liveOutput = useLiveOutput(run, step);
  const output = withoutColours(result?.output ?? liveOutput);
  const diff = result?.diff ?? step.diff;
  // A diff replaces the content's old and new hashes.
  const changes = informativeChanges(result ? result.changes : step.changes).filter(
    ({ field }) => !(diff && field === "content"),
  );
  return (
    <section class="card" aria-label="Step">
      <header>
        <h2>{name}</h2>
        <p class="metadata">
          <span>
            <Status state={state} />
          </span>
          {typeof result?.exit === "number" && <span>exit {result.exit}</span>}
          {result && <span>{formatDuration(result.durationMs)}</span>}
        </p>
      </header>
      <div class="padded step">
        <div class="stack">
          {result?.reason && (
            <Section title="Reason">
              <p>{result.reason}</p>
            </Section>
          )}
          {result?.warning && (
            <Section title="Warning">
              <p>{result.warning}</p>
            </Section>
          )}
          {changes.length > 0 && (
            <Section title="Changes">
              <Changes changes={changes} />
            </Section>
          )}
          {diff && (
            <Section title="Diff">
              <Diff text={diff} />
            </Section>
          )}
          <Section title="Output">
            {output === "" ? (
              <p class="quiet">{state === "running" ? "None yet." : "None."}</p>
            ) : (
              <pre class="code output" tabIndex={0}>
                <span>{output}</span>
              </pre>
            )}
          </Section>
        </div>
        <div class="stack">
          <Section title="Declared at">
            <p>
              <code>{place}</code>
            </p>
            {excerpt ? (
              <Source {...excerpt} />
            ) : (
              declaration !== name && <code class="quiet">{declaration}</code>
            )}
          </Section>
          {command !== null && (
            <Section title="Command">
              <pre class="code wrapped">{command}</pre>
            </Section>
          )}
        </div>
      </div>
    </section>
  );
}

function useLiveOutput(run: string, { name, state }: ShownStep): string {
  const { value } = useLive<LiveOutput>(state === "running" ? url`/v1/runs/${run}/output` : undefined, 1000);
  return (value?.chunks ?? []).flatMap(({ step, text }) => (step === name ? text : [])).join("");
}

function Section({
  title,
  children,
}: {
  readonly title: string;
  readonly children: ComponentChildren;
}): VNode {
  return (
    <div class="stack tight">
      <h3 class="label">{title}</h3>
      {children}
    </div>
  );
}
