import type { VNode } from "preact";
import type { RunView } from "../../../shared/protocol/api/runs.ts";
import { DRIFT_HEADING, UNVERIFIED } from "../../../shared/protocol/verification.ts";
import { Banner } from "../components/banner.tsx";
import { TruncatedList } from "../components/lists.tsx";

export function VerificationBanner({ run }: { readonly run: RunView }): VNode | null {
  if (run.verification === "missed") return <Banner state="stale" title={UNVERIFIED} />;
  if (run.drift.length === 0) return null;
  return (
    <Banner state="drifted" title={DRIFT_HEADING}>
      <TruncatedList items={run.drift} initial={10}>
        {({ origin, reason }) => (
          <p>
            <code>{origin.declaration}</code> <code class="quiet">{origin.place}</code> {reason}
          </p>
        )}
      </TruncatedList>
    </Banner>
  );
}
