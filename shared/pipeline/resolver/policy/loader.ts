import type { Policy } from "../../../protocol/policy/policy.ts";
import type { DiagnosticList } from "../../diagnostics/list.ts";
import type { Edition } from "../../edition.ts";
import { type ManifestReader, PLAIN_READER } from "../../parser/manifests.ts";
import { type PolicySettings, settingsOf } from "../../settings/settings.ts";
import { type EngineName, Engines } from "../engines/engines.ts";

/** The steps of loading a policy. For an editor they go on past errors, and reuse their earlier results. */
export interface PolicyLoader extends ManifestReader {
  readonly stopsAtErrors: boolean;
  settings(policy: Policy, diagnostics: DiagnosticList): Promise<PolicySettings>;
  engines(wanted: ReadonlySet<EngineName>, edition: Edition): Promise<Engines>;
}

export const PLAIN_LOADER: PolicyLoader = {
  ...PLAIN_READER,
  stopsAtErrors: true,
  settings: settingsOf,
  engines: (wanted, edition) => Engines.load(wanted, edition),
};
