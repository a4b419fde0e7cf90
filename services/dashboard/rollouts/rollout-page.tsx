import type { VNode } from "preact";
import type { RolloutOptions, RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { hrefs } from "../app/location.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Card, Heading, Loaded } from "../components/page.tsx";
import { Badge } from "../components/state.tsx";
import { Ago, Elapsed } from "../components/time.tsx";
import { CommitName } from "../components/commit.tsx";
import { shortRevision } from "../components/format.ts";
import { RolloutActions } from "./actions.tsx";
import { Banners } from "./banners.tsx";
import { Preview } from "./preview.tsx";
import { stateInWords } from "./progress.tsx";
import { Waves } from "./waves.tsx";

export function RolloutPage({ id }: { readonly id: string }): VNode {
  const live = useLive<RolloutView>(url`/v1/rollouts/${id}`, intervalAfter);
  return <Loaded live={live}>{(rollout) => <Rollout rollout={rollout} />}</Loaded>;
}

/** The response lists every node, so a large rollout is polled less often. */
function intervalAfter({ settled, counts }: RolloutView): number {
  return settled ? 2000 + counts.total : 500 + counts.total / 10;
}

function Rollout({ rollout }: { readonly rollout: RolloutView }): VNode {
  const { id, state, environment, revision, commit, by, counts, startedAt, endedAt } = rollout;
  return (
    <>
      <Heading
        parent={["Rollouts", hrefs.rollouts]}
        title={`Rollout to ${environment}`}
        badge={<Badge state={state}>{stateInWords(rollout)}</Badge>}
        actions={<RolloutActions rollout={rollout} />}
      >
        <code>{id}</code>
        <span>{counted(counts.total, "node")}</span>
        <span>
          revision <code>{shortRevision(revision)}</code>
        </span>
        {commit && <CommitName commit={commit} />}
        <span>
          started by {by} <Ago at={startedAt} />
        </span>
        {endedAt && (
          <span>
            took <Elapsed from={startedAt} to={endedAt} />
          </span>
        )}
      </Heading>
      <Banners rollout={rollout} />
      <div class="rollout">
        <div class="stack">
          <Waves rollout={rollout} />
          <Options options={rollout.options} />
        </div>
        <Preview rollout={id} />
      </div>
    </>
  );
}

function Options({ options }: { readonly options: RolloutOptions }): VNode {
  const values = {
    Select: options.select,
    Exclude: options.exclude?.join(" "),
    Canary: options.canary ?? 1,
    Batch: options.batch ?? "25%",
    "At most per": options.maxPer?.map(({ key, limit }) => `${key}=${limit}`).join(" "),
    "Failures allowed": options.maxFailures ?? 0,
    Before: options.before,
    "Health check": options.health,
    Bake: options.bakeMs ? formatDuration(options.bakeMs) : undefined,
    After: options.after,
    "Hooks on": options.hooksOn,
    "After each wave": options.manual ? "pause" : undefined,
    "On a halt": options.autoRollback ? "roll back" : undefined,
  };
  return (
    <Card title="Options">
      <dl class="pairs">
        {Object.entries(values)
          .filter(([, value]) => value !== undefined && value !== "")
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <code>{value}</code>
              </dd>
            </div>
          ))}
      </dl>
    </Card>
  );
}
