import type { EnrolBody } from "../../../shared/protocol/api/agent-messages.ts";
import { matchesGlob } from "../../../shared/protocol/glob.ts";
import {
  blankConfiguration,
  type Configuration,
  tagsOf,
} from "../../../shared/protocol/nodes/configuration.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { CONFIGURATIONS, ENROLMENTS } from "../../../shared/store/records/nodes.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { type Revocation, revocationOf, type Token, TOKENS } from "../../../shared/store/records/tokens.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import { type Caller, reaches } from "./caller.ts";

export function enrol(store: Store, caller: Caller, request: EnrolBody): Promise<void> {
  const { name, credentialHash } = request;
  return store.update(async (transaction) => {
    const [tokenRow, enrolment, configured, revocation] = await Promise.all([
      store.read(TOKENS, caller.name),
      store.read(ENROLMENTS, name),
      store.read(CONFIGURATIONS, name),
      store.getExpiring(revocationOf(name)),
    ]);
    if (enrolment.value?.credentialHash === credentialHash) return;
    const token = tokenRow.value;
    if (token?.role !== "join") throw new HttpError(401, "The join token has been revoked.");
    requireAdmission(token, name);
    if (enrolment.value) {
      throw new HttpError(409, `Another agent is enrolled as '${name}'. 'mosa node revoke' frees the name.`);
    }
    requireNewCredential(revocation, request);
    if (configured.value) requireNamedToken(token, configured.value, revocation);

    const configuration = withTokenDefaults(configured.value ?? blankConfiguration(name), token);
    transaction
      .replace(tokenRow, { ...token, usesLeft: token.usesLeft && token.usesLeft - 1 })
      .replace(enrolment, { credentialHash, at: store.now() })
      .replace(configured, configuration);
    const environment = configuration.chef_environment;
    audit(transaction, { by: token.name, action: "node.enrol", subject: name, environment });
  });
}

/** Ends a node's enrolment, and drops its connection on whichever controller holds it. False if it had none. */
export async function revokeEnrolment(
  store: Store,
  transaction: Transaction,
  name: string,
): Promise<boolean> {
  const enrolment = await store.read(ENROLMENTS, name);
  transaction.expect(enrolment).delete(ENROLMENTS, name).delete(CONNECTIONS, name).notify("node", name);
  if (enrolment.value === undefined) return false;
  transaction.putExpiring(revocationOf(name), {
    credentialHash: enrolment.value.credentialHash,
    at: store.now(),
  });
  return true;
}

function requireAdmission(token: Token, name: string): void {
  if (token.usesLeft === 0) throw new HttpError(403, `The join token '${token.name}' is used up.`);
  if (!matchesGlob(token.node ?? "*", name)) {
    throw new HttpError(403, `The join token '${token.name}' is for '${token.node}', not for '${name}'.`);
  }
}

function requireNewCredential(revocation: Revocation | undefined, { name, credentialHash }: EnrolBody): void {
  if (revocation?.credentialHash !== credentialHash) return;
  throw new HttpError(
    403,
    `The credential of '${name}' was revoked. To enrol again, remove the file 'credential' from the agent's state directory.`,
  );
}

/** A configuration decides which secrets its node gets, so it goes only to the machine that it was meant for. */
function requireNamedToken(
  token: Token,
  configuration: Configuration,
  revocation: Revocation | undefined,
): void {
  const { name, chef_environment: environment } = configuration;
  if (token.node !== name || token.createdAt < (revocation?.at ?? 0)) {
    throw new HttpError(
      403,
      `The node '${name}' is configured already, so it needs a new join token that names it: mosa token create --role join --node ${name}`,
    );
  }
  if (!reaches(token, environment)) {
    throw new HttpError(
      403,
      `The node '${name}' is not in the environment of the join token '${token.name}'.`,
    );
  }
}

function withTokenDefaults(configuration: Configuration, { environments, tags }: Token): Configuration {
  const { chef_environment, normal } = configuration;
  return {
    ...configuration,
    chef_environment: environments?.[0] ?? chef_environment,
    normal: tags ? { ...normal, tags: [...new Set([...tagsOf(configuration), ...tags])] } : normal,
  };
}
