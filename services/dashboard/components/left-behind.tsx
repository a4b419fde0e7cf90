import type { ComponentChildren, VNode } from "preact";
import type { LeftBehind } from "../../../shared/protocol/ledger.ts";
import {
  describeLeftBehind,
  LEFT_BEHIND_HEADING,
  whyLeftBehind,
} from "../../../shared/protocol/left-behind.ts";
import { Banner } from "./banner.tsx";
import { TruncatedList } from "./lists.tsx";

export function LeftBehindBanner({
  all,
  children,
}: {
  readonly all: readonly LeftBehind[];
  readonly children?: ComponentChildren;
}): VNode | null {
  if (all.length === 0) return null;
  return (
    <Banner state="drifted" title={LEFT_BEHIND_HEADING}>
      <LeftBehindLines all={all} />
      {children}
    </Banner>
  );
}

export function LeftBehindLines({ all }: { readonly all: readonly LeftBehind[] }): VNode {
  return (
    <TruncatedList items={all} initial={10}>
      {(each) => (
        <p key={each.thing}>
          <code>{describeLeftBehind(each)}</code> <code class="quiet">{each.declaration}</code>{" "}
          {whyLeftBehind(each)}
        </p>
      )}
    </TruncatedList>
  );
}
