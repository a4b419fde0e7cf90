import { type RawDiagnostic, DiagnosticError } from "../../diagnostics/error.ts";
import { isClass } from "../declaration.ts";
import type { Value } from "../values/value.ts";
import type { FunctionTable, FunctionCall } from "./call.ts";

/** The functions that read the policy, or speak to its author. */
export const POLICY_FUNCTIONS: FunctionTable = {
  fail: { parameters: ["message", "argument?"], run: fail },
  warn: { parameters: ["message", "argument?"], run: warn },
  source: { parameters: ["path"], run: (call) => call.run.resources.bytes(call.string(0), call.spanOf(0)) },
  data: { parameters: ["path"], run: data },
  template: { parameters: ["path", "variables?"], run: template },
  declared: { parameters: ["type", "prefix?"], run: declared },
};

const MAX_MESSAGE_LENGTH = 2000;

function diagnosticFrom(code: RawDiagnostic["code"], call: FunctionCall): RawDiagnostic {
  const argument = call.has(1) ? call.string(1) : undefined;
  return {
    code,
    message: call.string(0).slice(0, MAX_MESSAGE_LENGTH),
    span: call.span,
    details: { argument },
  };
}

function fail(call: FunctionCall): never {
  const { code, message, span, details } = diagnosticFrom(
    call.span.file.library ? "invalid-argument" : "fail",
    call,
  );
  throw new DiagnosticError(code, message, span, details);
}

function warn(call: FunctionCall): Value {
  call.run.warn(diagnosticFrom("warn", call), call.frame.owner);
  return null;
}

function data(call: FunctionCall): Value {
  const { resources } = call.run;
  return inFile(call, () => resources.engine("yaml").read(resources.text(call.string(0), call.spanOf(0))));
}

function template(call: FunctionCall): Value {
  const { resources } = call.run;
  const variables = call.has(1) ? call.map(1) : new Map();
  return inFile(call, () =>
    resources.engine("liquid").render(resources.text(call.string(0), call.spanOf(0)), variables, call),
  );
}

/** A mistake inside a file also shows the call that read it. */
function inFile(call: FunctionCall, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof DiagnosticError) || error.span?.file === call.span.file) throw error;
    const notes = [{ message: `read by ${call.span.name}() here`, span: call.span }];
    throw new DiagnosticError(error.code, error.message, error.span, { ...error.details, notes });
  }
}

function declared(call: FunctionCall): Value {
  const { run, frame, span } = call;
  if (frame.owner === undefined || isClass(frame.owner)) {
    throw new DiagnosticError("invalid-call", "declared() can be called only in a define.", span);
  }
  const type = run.definitions.identify(call.string(0), span.file);
  if (type === undefined) throw run.definitions.unknownType(call.string(0), call.spanOf(0));
  return run.declared(type, call.has(1) ? call.string(1) : "", span);
}
