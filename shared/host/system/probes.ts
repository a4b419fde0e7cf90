import { absolutePath } from "../probes/files.ts";
import type { ProbeKinds } from "../probes/probe-kind.ts";
import { observeGroup, observePassword, observeUser } from "./accounts/probes.ts";
import { observeSshKeys } from "./accounts/ssh-keys.ts";
import { observeCheckout } from "./git.ts";
import { isIndexFresh, observeDebUpdate } from "./packages/apt-index.ts";
import { observeDeb } from "./packages/dpkg.ts";
import { observeRpm, observeRpmUpdate } from "./packages/rpm.ts";
import { observeService } from "./service.ts";
import { observeSysctl } from "./sysctl.ts";
import { observeArchive } from "./transfer/archive.ts";
import { checksumOf } from "./transfer/checksum.ts";

export const SYSTEM_PROBES: ProbeKinds = {
  deb: observeDeb,
  deb_update: observeDebUpdate,
  apt_index: () => ({ fresh: isIndexFresh() }),
  rpm: observeRpm,
  rpm_update: observeRpmUpdate,
  service: observeService,
  user: observeUser,
  group: observeGroup,
  password: observePassword,
  ssh_keys: observeSshKeys,
  sysctl: observeSysctl,
  checksum: async (subject) => ({ sha256: await checksumOf(absolutePath(subject)) }),
  git: observeCheckout,
  archive: observeArchive,
};
