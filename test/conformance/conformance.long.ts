import { afterAll, beforeAll, describe, test } from "vitest";
import { describeOnSystemd } from "../support/throwaway-host.ts";
import { loadRows } from "./rows.ts";
import { Subject } from "./subject.ts";

const rows = await loadRows();
/** It makes the suite half as long again. */
const THOROUGH = process.env.THOROUGH === "1";

// A row's tests follow one another on one host, and each leaves it as the row declares. Rows run side by side.
describeOnSystemd("conformance", () => {
  for (const row of rows) {
    describe([row.type, row.title].filter(Boolean).join(", "), { concurrent: true }, () => {
      const subject = new Subject(row);
      const step = (title: string, body: () => Promise<void>) => test(title, { concurrent: false }, body);
      beforeAll(() => subject.start());
      afterAll(() => subject.stop());

      step("is created, and then needs no change", () => subject.converge());

      step("leaves the policy, and the host is as at the start", async () => {
        await subject.prune();
        await subject.expectAsAtStart();
        await subject.converge();
      });

      for (const [argument, variants] of Object.entries(row.changes)) {
        for (const variant of [variants].flat()) {
          const change = `${argument} => ${variant.arguments[argument] ?? "undef"}`;
          step(`follows ${change}, and back`, async () => {
            await subject.converge(variant);
            if (variant.cleanUp) await subject.server.sh(variant.cleanUp);
            await subject.restore();
          });
          if (THOROUGH) step(`has ${change} taken back`, () => subject.takeBack(variant));
        }
      }

      for (const [title, script] of Object.entries(row.damage)) {
        step(`is mended after ${title}`, async () => {
          await subject.damage(script);
          await subject.converge();
        });
      }

      step("has its removal taken back", () => subject.takeBack(row.removal));

      step("is removed", () => subject.converge(row.removal));

      step("fails halfway, and the next run completes it", async () => {
        await subject.server.sh(row.failure.obstruct);
        await subject.expectFailure();
        await subject.server.sh(row.failure.clear);
        await subject.converge();
      });

      step("comes out the same under umask 077", async () => {
        await subject.converge(row.removal);
        await subject.converge(undefined, 0o077);
      });
    });
  }
});
