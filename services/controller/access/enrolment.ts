import type { EnrolBody } from "../../../shared/protocol/api/agent-messages.ts";
import { blankConfiguration } from "../../../shared/protocol/configuration.ts";
import { audit } from "../../../shared/store/audit.ts";
import { CONFIGURATIONS, ENROLMENTS } from "../../../shared/store/nodes.ts";
import type { Context } from "../context.ts";
import { HttpError } from "../http/errors.ts";
import type { Caller } from "./caller.ts";

export function enrol(
  { store }: Context,
  caller: Caller,
  { name, credentialHash }: EnrolBody,
): Promise<void> {
  return store.update(async (transaction) => {
    const [enrolment, configuration] = await Promise.all([
      store.read(ENROLMENTS, name),
      store.read(CONFIGURATIONS, name),
    ]);
    if (enrolment.value?.credentialHash === credentialHash) return;
    if (enrolment.value) throw new HttpError(409, `Another agent is enrolled as '${name}'.`);
    transaction.replace(enrolment, { credentialHash, at: store.now() });
    if (configuration.value === undefined) transaction.replace(configuration, blankConfiguration(name));
    audit(transaction, { by: caller.name, action: "node.enrol", subject: name });
  });
}
