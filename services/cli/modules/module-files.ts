import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lockText, type ModulePins } from "../../../shared/host/modules/lock.ts";
import { policyRoot, readPolicyFile } from "../../../shared/host/policy-directory.ts";
import { LOCK_FILE } from "../../../shared/host/policy-scope.ts";
import { DiagnosticList } from "../../../shared/pipeline/diagnostics/list.ts";
import { decodeSource } from "../../../shared/pipeline/parser/decode.ts";
import type { ModuleSetting } from "../../../shared/pipeline/settings/modules.ts";
import { readSettings, SETTINGS_FILE } from "../../../shared/pipeline/settings/settings.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { rewriteManifest } from "../language/manifest-files.ts";
import { accept } from "../local/accept.ts";
import type { JsonOption } from "../support/output.ts";

export interface ModuleOptions extends JsonOption {
  readonly policy: string;
}

/** The two files that say which modules a policy has. */
export interface ModuleFiles {
  readonly root: string;
  readonly settings: Uint8Array | undefined;
  readonly lock: Uint8Array | undefined;
  readonly listed: readonly ModuleSetting[];
}

export async function readModuleFiles(directory: string): Promise<ModuleFiles> {
  const root = policyRoot(directory);
  const settings = readPolicyFile(root, SETTINGS_FILE);
  const diagnostics = new DiagnosticList();
  const { modules: listed } = await readSettings(settings, diagnostics);
  if (diagnostics.failed) accept({ ok: false, diagnostics: diagnostics.all });
  return { root, settings, lock: readPolicyFile(root, LOCK_FILE), listed };
}

/** The command may have been run in some other directory. */
export function requireSettings({ root, settings }: ModuleFiles): void {
  if (settings === undefined)
    throw new UserError(`${root} has no ${SETTINGS_FILE}. Name the policy's directory with --policy.`);
}

export function editSettings({ root, settings }: ModuleFiles, edit: (text: string) => string): void {
  write(
    join(root, SETTINGS_FILE),
    edit(settings ? decodeSource(SETTINGS_FILE, settings).text : ""),
    settings,
  );
}

export function writeLock({ root, lock }: ModuleFiles, pins: ModulePins): void {
  if (pins.size > 0) write(join(root, LOCK_FILE), lockText(pins), lock);
  else rmSync(join(root, LOCK_FILE), { force: true });
}

/** It keeps the line ends and UTF-8's byte order mark, so that version control shows only what has changed. */
function write(path: string, text: string, earlier: Uint8Array | undefined): void {
  const before = Buffer.from(earlier ?? []).toString();
  const mark = before.startsWith("\ufeff") ? "\ufeff" : "";
  const after = mark + (before.includes("\r") ? text.replaceAll("\n", "\r\n") : text);
  if (after === before) return;
  if (existsSync(path)) return rewriteManifest(path, after);
  try {
    writeFileSync(path, after, { flag: "wx" });
  } catch (error) {
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}.`);
  }
}
