import type { Files } from "../protocol/policy/policy.ts";
import account from "./account.ms";
import aptRepository from "./apt-repository.ms";
import cron from "./cron.ms";
import fetching from "./fetch.ms";
import file from "./file.ms";
import git from "./git.ms";
import line from "./line.ms";
import packages from "./package.ms";
import service from "./service.ms";
import sysctl from "./sysctl.ms";

const MANIFESTS = {
  account,
  "apt-repository": aptRepository,
  cron,
  fetch: fetching,
  file,
  git,
  line,
  package: packages,
  service,
  sysctl,
};

/** The manifests that define the standard types, by the path that diagnostics show. */
export function standardLibrary(): Files {
  return new Map(Object.entries(MANIFESTS).map(([name, text]) => [`stdlib/${name}.ms`, Buffer.from(text)]));
}
