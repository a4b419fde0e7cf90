import { posix } from "node:path";
import { JinjaError } from "../error.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { joined, partsOf } from "../python/text.ts";
import { asString, itemsOf, type PyFunction, type PyValue, Tuple } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

export const PATH_FILTERS: PyFunctions = {
  basename: onPath((path) => path.slice(path.lastIndexOf("/") + 1)),
  dirname: onPath((path) => {
    const head = path.slice(0, path.lastIndexOf("/") + 1);
    return head.replace(/(?<=[^/])\/+$/, "");
  }),
  splitext: onPath((path) => {
    const dot = path.lastIndexOf(".");
    const hasStem = /[^.]/.test(path.slice(path.lastIndexOf("/") + 1, Math.max(0, dot)));
    return new Tuple(hasStem ? [path.slice(0, dot), path.slice(dot)] : [path, ""]);
  }),
  path_join: takes("paths", (work, paths) => {
    const parts = (typeof paths === "string" ? [paths] : itemsOf(paths, work)).map((part) =>
      asString(part, work),
    );
    const kept = parts.slice(
      Math.max(
        0,
        parts.findLastIndex((part) => part.startsWith("/")),
      ),
    );
    const ended = (part: string, index: number): string =>
      index === kept.length - 1 || part === "" || part.endsWith("/") ? part : `${part}/`;
    return joined(kept.map(ended), "", work);
  }),
  relpath: takes("path start", (work, path, start) =>
    relativePath(asString(path, work), asString(start, work), work),
  ),
};

function onPath(run: (path: string) => PyValue): PyFunction {
  return takes("path", (work, path) => run(asString(path, work)));
}

function relativePath(path: string, start: string, work: JinjaWork): string {
  const [to = [], from = []] = [path, start].map((each) =>
    partsOf(posix.normalize(each), "/", work).filter((part) => part !== "" && part !== "."),
  );
  if (path.startsWith("/") !== start.startsWith("/") || from.includes(".."))
    throw new JinjaError("this relative path would depend on a working directory");
  const differing = from.findIndex((part, index) => part !== to[index]);
  const shared = differing < 0 ? from.length : differing;
  return [...from.slice(shared).map(() => ".."), ...to.slice(shared)].join("/") || ".";
}
