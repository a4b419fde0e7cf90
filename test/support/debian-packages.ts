import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../shared/protocol/hash.ts";
import { ROOT, runProgram } from "./cli.ts";
import { outputOf, type ThrowawayHost } from "./throwaway-host.ts";

const CACHE = `${ROOT}.cache/packages`;

/** An apt repository with these packages of the distribution, and what this machine lacks to install them. */
export function downloadedRepository(names: string[]) {
  return cachedRepository(
    `${names.join()} ${readFileSync("/var/lib/dpkg/status", "utf8")}`,
    async (directory) => {
      const options = ["-o", `Dir::Cache::archives=${directory}`, "-o", "Debug::NoLocking=true"];
      const install = ["install", "--download-only", "--reinstall", "--no-install-recommends", "--yes"];
      mkdirSync(join(directory, "partial"));
      outputOf(await runProgram("apt-get", [...options, ...install, ...names]), "apt-get");
      rmSync(join(directory, "partial"), { recursive: true });
    },
  );
}

/** Lets `fill` put .deb files in a directory and indexes them, unless that was done before under this key. */
export async function cachedRepository(key: string, fill: (directory: string) => Promise<void>) {
  const repository = join(CACHE, sha256(key).slice(0, 16));
  if (existsSync(repository)) return repository;
  mkdirSync(CACHE, { recursive: true });
  const directory = mkdtempSync(`${repository}.`);
  try {
    await fill(directory);
    await writeIndex(directory);
    await runProgram("chmod", ["755", directory]);
    // Another test file may have been quicker.
    if (!existsSync(repository)) renameSync(directory, repository);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
  return repository;
}

async function writeIndex(directory: string) {
  let index = "";
  for (const [number, name] of readdirSync(directory).entries()) {
    // apt writes an epoch's colon as %3a, which a URI would decode.
    const file = `${number}.deb`;
    renameSync(join(directory, name), join(directory, file));
    const bytes = readFileSync(join(directory, file));
    const control = outputOf(await runProgram("dpkg-deb", ["--field", join(directory, file)]), name);
    index += `${control}Filename: ./${file}\nSize: ${bytes.length}\nSHA256: ${sha256(bytes)}\n\n`;
  }
  writeFileSync(join(directory, "Packages"), index);
}

/** Makes a repository the host's apt source. Its index is not fetched yet, as on a new server. */
export function offerRepository(host: ThrowawayHost, repository: string) {
  return host.write({
    "/etc/apt/sources.list": `deb [trusted=yes] file:${repository} ./\n`,
    // Rebuilding this machine's manual and font indexes would take longer than the installation.
    "/var/lib/dpkg/triggers/File": "",
  });
}
