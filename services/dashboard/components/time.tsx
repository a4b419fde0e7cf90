import type { VNode } from "preact";
import { useEffect, useReducer } from "preact/hooks";
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from "../../../shared/protocol/duration.ts";

/** How long ago, kept up to date. The exact time is in its tooltip. */
export function Ago({ at }: { readonly at: string }): VNode {
  const ageMs = Date.now() - Date.parse(at);
  useRenderEvery(ageMs < MINUTE ? SECOND : 20 * SECOND);
  const unit = [DAY, HOUR, MINUTE].find((length) => ageMs >= length) ?? SECOND;
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {ageMs < 3 * SECOND ? "just now" : `${formatDuration(ageMs - (ageMs % unit))} ago`}
    </time>
  );
}

/** From a start to an end, or to now while there is none. */
export function Elapsed({ from, to }: { readonly from: string; readonly to: string | null }): VNode {
  useRenderEvery(to === null ? SECOND : undefined);
  const lengthMs = Math.max(0, (to === null ? Date.now() : Date.parse(to)) - Date.parse(from));
  return <>{formatDuration(to === null ? Math.max(SECOND, lengthMs - (lengthMs % SECOND)) : lengthMs)}</>;
}

function useRenderEvery(milliseconds: number | undefined): void {
  const [, renderAgain] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    const timer = milliseconds && setInterval(() => renderAgain(), milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds]);
}
