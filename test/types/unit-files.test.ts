import { describe, expect, test } from "vitest";
import { parseInstallSection } from "../../shared/stdlib/types/service/install-section.ts";
import { membersOf } from "../../shared/stdlib/types/service/systemctl.ts";
import { dropInNamesOf } from "../../shared/stdlib/types/service/unit-name.ts";

describe("an [Install] section", () => {
  const linksOf = (...texts: string[]) => parseInstallSection("a.service", texts).dependencyLinks;
  const BOTH = ["x.target.wants/a.service", "y.target.wants/a.service"];

  test.each([
    ["on one line", "[Install]\nWantedBy=x.target y.target"],
    ["on two, and repeated", "[Install]\nWantedBy=x.target\nWantedBy=y.target x.target\n"],
    ["with spaces and quotes", " [Install] \n\tWantedBy = \"x.target\"\t'y.target' "],
    ["as Windows saves it", "\uFEFF[Install]\r\nWantedBy=x.target \\\r\n y.target\r\n"],
    ["continued past a comment", "[Install]\n# no \\\nWantedBy=x.target\\\n; z.target\ny.target"],
    [
      "between other sections",
      "[Unit]\nWantedBy=u.target\n[Install]\nWantedBy=x.target y.target\n[X-Install]\nWantedBy=z.target",
    ],
  ])("is read %s", (_, text) => expect(linksOf(text)).toEqual(BOTH));

  test("is added to by a drop-in, or reset by one", () => {
    const file = "[Install]\nWantedBy=x.target";
    expect(linksOf(file, "[Install]\nWantedBy=y.target")).toEqual(BOTH);
    expect(linksOf(file, "WantedBy=y.target")).toEqual(["x.target.wants/a.service"]);
    expect(linksOf(file, "[Install]\nWantedBy=\nRequiredBy=y.target")).toEqual([
      "y.target.requires/a.service",
    ]);
  });

  test("of a template takes the instance", () => {
    const text = "[Install]\nWantedBy=%j-%i.target\nAlias=pg@.service\nAlso=%N.socket %p.timer";
    expect(parseInstallSection("my-db@15.service", [text])).toEqual({
      dependencyLinks: ["db-15.target.wants/my-db@15.service"],
      aliases: ["pg@15.service"],
      also: ["my-db@15.socket", "my-db.timer"],
    });
  });
});

test("a unit takes the drop-ins of its template, of each prefix and of its type", () => {
  expect(dropInNamesOf("a-b@c-d.service")).toEqual([
    "a-b@c-d.service",
    "a-b@.service",
    "a-.service",
    "service",
  ]);
});

test("a list from systemctl is unquoted", () => {
  expect(membersOf(String.raw`a.service "b\\x2dc.service" "/d e.conf"`)).toEqual([
    "a.service",
    "b\\x2dc.service",
    "/d e.conf",
  ]);
});
