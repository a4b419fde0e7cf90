import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../../shared/protocol/hash.ts";

const FILES_PER_DIRECTORY = 50;
const CONTENT_BYTES = 200;

/** What a tool is to bring about below `root`, which exists already. */
export interface Workload {
  root: string;
  directories: string[];
  files: { path: string; content: string }[];
  /** Each is made by `touch`, unless a shell finds it with `test -e`. */
  marks: string[];
}

export function fileWorkload(root: string, count: number): Workload {
  const directoryOf = (index: number) => `${root}/d${Math.floor(index / FILES_PER_DIRECTORY)}`;
  const files = Array.from({ length: count }, (_, index) => ({
    path: `${directoryOf(index)}/f${index}`,
    content: "".padEnd(CONTENT_BYTES, `${index}-`),
  }));
  return { root, directories: [...new Set(files.map((_, index) => directoryOf(index)))], files, marks: [] };
}

export function guardWorkload(root: string, count: number): Workload {
  const marks = Array.from({ length: count }, (_, index) => `${root}/m${index}`);
  return { root, directories: [], files: [], marks };
}

/** A line for each entry that the workload asks for. No umask gives these modes, so a tool must set them. */
export function expectedTree({ directories, files, marks }: Workload) {
  return [
    ...directories.map((path) => `${path} 750`),
    ...files.map(({ path, content }) => `${path} 640 ${sha256(content)}`),
    ...marks.map((path) => `${path} ${sha256("")}`),
  ].sort();
}

export function actualTree({ root, marks }: Workload) {
  const entries = readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => join(root, name));
  return entries
    .map((path) => {
      const stats = statSync(path);
      const mode = marks.includes(path) ? [] : [(stats.mode & 0o7777).toString(8)];
      return [path, ...mode, ...(stats.isFile() ? [sha256(readFileSync(path))] : [])].join(" ");
    })
    .sort();
}
