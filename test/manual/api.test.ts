import { Validator } from "@seriousme/openapi-schema-validator";
import { beforeAll, expect, test } from "vitest";
import { ROUTES } from "../security/route-table.ts";
import { Fleet } from "../support/fleet.ts";
import { pageAt } from "./pages.ts";

/** `GET /v1/runs/*`, however the parameter was written. */
const routeOf = (method: string, path: string) =>
  `${method.toUpperCase()} ${path.replace(/(?<=\/)(:\w+|\{\w+\}|[A-Z]+\b)/g, "*")}`;

/** The security tests hold that table equal to the controller's routes. Not API: the dashboard, and methods that get 405. */
const SERVED = new Map(
  Object.entries(ROUTES)
    .map(([route, row]) => ({ words: route.split(" "), row }))
    .filter(
      ({ words, row }) => words.length === 2 && !/^\/($|ui)/.test(words[1]) && row.statuses?.[0] !== 405,
    )
    .map(({ words, row }) => [routeOf(words[0], words[1]), row.least]),
);

let description: { paths: Record<string, Record<string, Record<string, unknown>>> };

beforeAll(async () => {
  const fleet = await Fleet.start({ workers: 0 });
  description = await fleet.api("GET", "/openapi.json").finally(() => fleet.stop());
});

test("/openapi.json is valid OpenAPI", async () => {
  expect(await new Validator().validate(description)).toEqual({ valid: true });
});

test("it describes every route, with who may call it and the form of its errors", () => {
  const operations = Object.entries(description.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [routeOf(method, path), operation] as const),
  );
  expect(operations.map(([route]) => route).sort()).toEqual([...SERVED.keys()].sort());
  for (const [route, operation] of operations) {
    const least = SERVED.get(route)!;
    expect(operation, route).toMatchObject({
      summary: expect.any(String),
      description: expect.stringContaining(least === "anyone" ? "no token" : least),
      security: least === "anyone" ? [] : [{ token: [] }],
      responses: { default: { content: { "application/json": { schema: { required: ["error"] } } } } },
    });
  }
});

test("the manual lists the same routes", () => {
  const rows = pageAt("docs/api.md").prose.matchAll(/^\| (`\/.*?) \| ([A-Z, ]+) \|/gm);
  const listed = [...rows].flatMap(([, cell, methods]) => {
    const paths = cell.replaceAll("`", "").split(", ");
    // `…` stands for the first path of its row, up to the record's id or else its last part.
    const stem = /^.*\/[A-Z]+\b|^.*(?=\/)/.exec(paths[0])![0];
    return paths.flatMap((path) => methods.split(", ").map((each) => routeOf(each, path.replace("…", stem))));
  });
  expect(listed.sort()).toEqual([...SERVED.keys()].sort());
});
