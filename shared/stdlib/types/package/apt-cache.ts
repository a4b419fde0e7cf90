import { answerOf, capture } from "../../../host/process/capture.ts";
import { type Deb, type DpkgDatabase, isPresent, stanzasOf } from "./dpkg.ts";

/** Otherwise an unknown name with a dot in it is taken for a regular expression. */
export const LITERAL_NAMES = "--option=APT::Cmd::Pattern-Only=true";

/** Without these, apt would write its caches, and a probe must change nothing. */
const CACHE_IN_MEMORY = ["--option=Dir::Cache::pkgcache=", "--option=Dir::Cache::srcpkgcache="];

const NONE_FOUND = 100;

/** The id of the package that a name means. Like apt, it takes a foreign architecture if there is no native one. */
export async function identify(written: string, database: DpkgDatabase): Promise<string> {
  const [name = "", architecture] = written.split(":");
  if (architecture !== undefined || isPresent(database.get(name))) return database.idOf(name, architecture);
  const known = database.all().filter((deb) => deb.name === name && deb.state !== "not-installed");
  const found = known.find(isPresent) ?? known.find(({ id }) => id === name) ?? known[0];
  if (found === undefined || found.id === name || !found.coinstallable) return found?.id ?? name;
  // A native one could be installed beside it, and only the index tells whether there is one.
  const [offered] = await lookUp([name], database);
  return offered?.id ?? found.id;
}

/** The installed packages that provide a name which no package has, in the index either. */
export async function providersOfVirtual(id: string, database: DpkgDatabase): Promise<Deb[]> {
  const providers = isPresent(database.get(id)) ? [] : database.satisfying(id);
  return providers.length > 0 && (await lookUp([id], database)).length === 0 ? providers : [];
}

/** What the index has for each `NAME` or `NAME=VERSION`. A virtual or unknown name gives nothing. */
export async function lookUp(words: readonly string[], database: DpkgDatabase): Promise<Deb[]> {
  const show = ["apt-cache", LITERAL_NAMES, "--no-all-versions", "show", ...words];
  // The stored cache answers at once, whereas building one takes seconds. But a host may keep none.
  const { exit, stdout } = await capture([...show, "--no-generate"]);
  const text =
    exit === 0 ? stdout : await answerOf([...show, ...CACHE_IN_MEMORY], { accepted: [0, NONE_FOUND] });
  return stanzasOf(text).map((stanza) => database.parse(stanza));
}

/** The ids of the installed packages that have a newer version in the index. */
export async function listUpgradable(database: DpkgDatabase): Promise<ReadonlySet<string>> {
  const listing = await answerOf(["apt", "list", "--upgradable", ...CACHE_IN_MEMORY]);
  const lines = [...listing.matchAll(/^([^\s/]+)\/\S* \S+ (\S+)/gm)];
  return new Set(lines.map(([, name = "", architecture]) => database.idOf(name, architecture)));
}
