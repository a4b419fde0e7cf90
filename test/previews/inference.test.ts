import { expect, test } from "vitest";
import { Inference } from "../../shared/preview/inference.ts";
import { probeKey } from "../../shared/protocol/probe.ts";

const PRESENT = { installed: true, present: true, version: "1.0" };
const DEPENDANTS = ["(any package that depends on it)"];
const change = (name, to) => probeKey("deb_change", { name, to });

test.each([
  [change("curl", "absent"), { present: true, also_removed: DEPENDANTS }],
  ["rpm_removal:curl", { present: true, also_removed: DEPENDANTS }],
  [change("curl", "2.0"), { version: "1.0", also_removed: [] }],
  [change("gone", "purged"), { present: false, also_removed: [] }],
  [change("curl", "latest"), undefined],
  [change("other", "installed"), undefined],
])("a preview answers %s from what the node reported of the package", (probe, expected) => {
  const reported = new Map([
    ["deb:curl", PRESENT],
    ["rpm:curl", PRESENT],
    ["deb:gone", { present: false }],
  ]);
  expect(new Inference(reported).complete(reported, [probe]).get(probe)).toEqual(
    expected && expect.objectContaining(expected),
  );
});
