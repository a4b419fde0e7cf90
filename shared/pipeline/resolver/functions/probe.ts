import { quoted } from "../../diagnostics/wording.ts";
import { questionOf } from "../run/questions.ts";
import { ProbeValue } from "../values/value.ts";
import type { Builtin } from "./invocation.ts";

export const probe: Builtin = {
  parameters: ["kind", "subject", "expected"],
  run(call) {
    const kind = call.string(0);
    if (!/^[a-z_]+$/.test(kind) || kind === "sealed")
      throw call.refuse(0, `There is no probe of kind ${quoted(kind)}.`);
    return new ProbeValue(
      questionOf(kind, call.value(1), call.map(2), call, call.run.resources.hashes),
      call.values,
    );
  },
};
