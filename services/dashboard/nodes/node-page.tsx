import type { VNode } from "preact";
import type { NodeStatus, NodeDetails } from "../../../shared/protocol/api/nodes.ts";
import type { QueuedRuns } from "../../../shared/protocol/api/runs.ts";
import { isSuccess } from "../../../shared/protocol/run.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { hrefs, navigate } from "../app/location.ts";
import { LeftBehindBanner } from "../components/left-behind.tsx";
import { type Api, url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Action } from "../components/action.tsx";
import { Banner } from "../components/banner.tsx";
import { Heading, Loaded } from "../components/page.tsx";
import { Badge } from "../components/state.tsx";
import { Ago } from "../components/time.tsx";
import { shortRevision } from "../components/format.ts";
import { FailureExcerpt } from "../runs/failure-excerpt.tsx";
import { Activity } from "./activity.tsx";
import { ConfigurationTab, RuntimeTab } from "./records.tsx";

const TABS = [
  [undefined, "Activity"],
  ["configuration", "Configuration"],
  ["runtime", "Runtime"],
] as const;

interface Props {
  readonly name: string;
  readonly tab: string | undefined;
  readonly query: URLSearchParams;
}

export function NodePage({ name, tab, query }: Props): VNode {
  const live = useLive<NodeDetails>(url`/v1/nodes/${name}`, 1500);
  const current = TABS.find(([key]) => key === tab)?.[0];
  return (
    <Loaded live={live}>
      {(node) => (
        <>
          <NodeHeading node={node} />
          {node.lock && (
            <Banner state="locked" title={node.lock.reason}>
              <p>
                Locked by {node.lock.by} <Ago at={node.lock.at} />. No run starts until it is unlocked.
              </p>
            </Banner>
          )}
          {node.state === "failing" &&
            current === undefined &&
            node.lastRun &&
            !isSuccess(node.lastRun.state) && (
              <Banner state="failing" title="Its last run did not succeed.">
                <FailureExcerpt run={node.lastRun.id} />
              </Banner>
            )}
          {current === undefined && node.lostLedger && (
            <Banner state="drifted" title={`Its ledger ${node.lostLedger}.`}>
              Nothing from before then is taken back. <code>mosa node forget {name} --all</code> ends this
              warning.
            </Banner>
          )}
          {current === undefined && (
            <LeftBehindBanner all={node.leftBehind}>
              <div class="actions">
                <Action
                  label="Forget"
                  question={`Forget ${counted(node.leftBehind.length, "thing")} on ${name}?`}
                  perform={(api) =>
                    api.send("POST", url`/v1/nodes/${name}/forget`, {
                      things: node.leftBehind.map(({ thing }) => thing),
                    })
                  }
                >
                  They stay on the node as they are, and no policy or rollback can take them back. To forget
                  only some, use <code>mosa node forget</code>.
                </Action>
              </div>
            </LeftBehindBanner>
          )}
          <nav class="tabs" aria-label="This node">
            {TABS.map(([key, label]) => (
              <a key={label} href={hrefs.node(name, key)} aria-current={key === current ? "page" : undefined}>
                {label}
              </a>
            ))}
          </nav>
          {current === undefined && <Activity node={node} query={query} />}
          {current === "configuration" && <ConfigurationTab name={name} />}
          {current === "runtime" && <RuntimeTab name={name} filter={query.get("q") ?? ""} />}
        </>
      )}
    </Loaded>
  );
}

function NodeHeading({ node }: { readonly node: NodeStatus }): VNode {
  const { name, state, environment, connected, agentVersion, revision, checkedAt } = node;
  return (
    <Heading
      parent={["Fleet", hrefs.fleet()]}
      title={name}
      badge={<Badge state={state} />}
      actions={<NodeActions node={node} />}
    >
      <a href={hrefs.fleet(`env=${environment}`)}>{environment}</a>
      <span>{connected ? `connected, agent ${agentVersion}` : "offline"}</span>
      <span>
        {revision === null ? (
          "no revision yet"
        ) : (
          <>
            revision <code>{shortRevision(revision)}</code>
          </>
        )}
      </span>
      {checkedAt && (
        <span>
          checked <Ago at={checkedAt} />
        </span>
      )}
    </Heading>
  );
}

function NodeActions({ node: { name, lock, revision } }: { readonly node: NodeStatus }): VNode {
  const lockPath = url`/v1/nodes/${name}/lock`;
  if (lock) return <Action label="Unlock" kind="primary" perform={(api) => api.send("DELETE", lockPath)} />;
  return (
    <>
      <Action
        label="Lock"
        question={`Lock ${name}?`}
        field="Reason"
        perform={(api, reason) => api.send("PUT", lockPath, { reason })}
      >
        No run starts on it until it is unlocked.
      </Action>
      {revision !== null && (
        <>
          <Action label="Check for drift" perform={(api) => startRun(api, name, true)} />
          <Action
            label="Run now"
            kind="primary"
            question={`Converge ${name} now?`}
            perform={(api) => startRun(api, name, false)}
          >
            Whatever differs from its assigned revision is changed.
          </Action>
        </>
      )}
    </>
  );
}

async function startRun(api: Api, node: string, dryRun: boolean): Promise<void> {
  const { runs, refused } = await api.send<QueuedRuns>("POST", "/v1/runs", { nodes: [node], dryRun });
  if (runs[0] === undefined) throw new Error(refused[0]?.reason);
  navigate(hrefs.run(runs[0].id));
}
