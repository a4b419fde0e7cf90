import type { VNode } from "preact";
import type { RolloutCounts, RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { labelOf, STATE_STYLES, type State } from "../components/state-styles.ts";
import { Status } from "../components/state.tsx";
import { number } from "../components/format.ts";

const SHARES: readonly (readonly [keyof RolloutCounts, State])[] = [
  ["changed", "changed"],
  ["unchanged", "unchanged"],
  ["failed", "failed"],
  ["unreachable", "unreachable"],
  ["skipped", "skipped"],
  ["active", "running"],
  ["pending", "pending"],
];

function sharesOf({ state, counts }: RolloutSummary): { state: State; count: number }[] {
  const all = SHARES.map(([key, shown]) => ({ state: shown, count: counts[key] }));
  // The counts are of each node's latest run, which after a rollback is the one that restored it.
  const shares =
    state === "rolled_back"
      ? [{ state: "restored", count: counts.changed + counts.unchanged } as const, ...all.slice(2)]
      : all;
  return shares.filter(({ count }) => count > 0);
}

export function ProgressBar({ rollout }: { readonly rollout: RolloutSummary }): VNode {
  const shares = sharesOf(rollout);
  const words = shares.map(({ state, count }) => `${number(count)} ${labelOf(state)}`).join(", ");
  return (
    <span class="bar" role="img" aria-label={words} title={words}>
      {shares.map(({ state, count }) => (
        <span key={state} class={`${STATE_STYLES[state].tone} ${state}`} style={{ flexGrow: count }} />
      ))}
    </span>
  );
}

export function ProgressLegend({ rollout }: { readonly rollout: RolloutSummary }): VNode {
  return (
    <p class="legend">
      {sharesOf(rollout).map(({ state, count }) => (
        <Status key={state} state={state}>
          <b>{number(count)}</b> {labelOf(state)}
        </Status>
      ))}
    </p>
  );
}

export function stateInWords({ state, rollback }: RolloutSummary): string {
  return state === "running" && rollback ? "rolling back" : labelOf(state);
}
