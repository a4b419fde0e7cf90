import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence texts of every package that has code in these esbuild results. */
export function noticesFor(results) {
  const inputs = results.flatMap(({ metafile }) =>
    Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs)),
  );
  const packages = inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const notices = new Set([...new Set(packages)].map(noticeOf).sort());
  return (
    ["Mosa includes these packages, each under its own licence.", ...notices].join(
      `\n\n${"-".repeat(80)}\n`,
    ) + "\n"
  );
}

function noticeOf(directory) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(join(directory, "package.json"), "utf8"),
  );
  const texts = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|(copyright)?notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(directory, entry.name), "utf8").trim());
  if (texts.length === 0 && license === undefined) throw new Error(`${name} states no licence.`);
  const holder = author?.name ?? author ?? "its authors";
  const body =
    texts.join("\n\n") || `By ${holder}. The package names its licence, and has no file with the text.`;
  return `${name} ${version} (${license ?? "see below"})\n\n${body}`;
}
