import { type Finding, Mistake } from "../../diagnostics/mistake.ts";
import { isClass } from "../declaration.ts";
import type { Value } from "../values/value.ts";
import type { Builtins, Invocation } from "./invocation.ts";

/** The functions that read the policy, or speak to its author. */
export const POLICY_FUNCTIONS: Builtins = {
  fail: { parameters: ["message", "argument?"], run: fail },
  warn: { parameters: ["message", "argument?"], run: warn },
  source: { parameters: ["path"], run: (call) => call.run.resources.bytes(call.string(0), call.spanOf(0)) },
  data: { parameters: ["path"], run: data },
  template: { parameters: ["path", "variables?"], run: template },
  declared: { parameters: ["type", "prefix?"], run: declared },
};

const LONGEST_MESSAGE = 2000;

function findingOf(code: Finding["code"], call: Invocation): Finding {
  const argument = call.has(1) ? call.string(1) : undefined;
  return { code, message: call.string(0).slice(0, LONGEST_MESSAGE), span: call.span, details: { argument } };
}

function fail(call: Invocation): never {
  const { code, message, span, details } = findingOf(
    call.span.file.library ? "invalid-argument" : "fail",
    call,
  );
  throw new Mistake(code, message, span, details);
}

function warn(call: Invocation): Value {
  call.run.warn(findingOf("warn", call), call.frame.owner);
  return null;
}

function data(call: Invocation): Value {
  const { resources } = call.run;
  return inFile(call, () => resources.engine("yaml").read(resources.text(call.string(0), call.spanOf(0))));
}

function template(call: Invocation): Value {
  const { resources } = call.run;
  const variables = call.has(1) ? call.map(1) : new Map();
  return inFile(call, () =>
    resources.engine("liquid").render(resources.text(call.string(0), call.spanOf(0)), variables, call),
  );
}

/** A mistake inside a file also shows the call that read it. */
function inFile(call: Invocation, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Mistake) || error.span?.file === call.span.file) throw error;
    const remarks = [{ message: `read by ${call.span.name}() here`, span: call.span }];
    throw new Mistake(error.code, error.message, error.span, { ...error.details, remarks });
  }
}

function declared(call: Invocation): Value {
  const { run, frame, span } = call;
  if (frame.owner === undefined || isClass(frame.owner)) {
    throw new Mistake("invalid-call", "declared() can be called only in a define.", span);
  }
  const type = run.definitions.identify(call.string(0), span.file);
  if (type === undefined) throw run.definitions.unknownType(call.string(0), call.spanOf(0));
  return run.declared(type, call.has(1) ? call.string(1) : "", span);
}
