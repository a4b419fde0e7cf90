import type { CreatedToken, TokenView, WhoAmI } from "../../../shared/protocol/api/access.ts";
import type { Endpoint } from "../../../shared/service/http-client.ts";
import { counted, plainLine, printProgress, printResult, table } from "../support/output.ts";

/** Only the token goes to stdout, so that it can be redirected into a file. */
export function printCreatedToken(created: CreatedToken, endpoint: Endpoint): void {
  const { name, kind, token, expiresAt } = created;
  const traits = [
    describeRole(created),
    ...joinLimits(created),
    ...(expiresAt ? [`expires ${expiresAt}`] : []),
  ];
  const deed = kind === "chef-key" ? "Registered the Chef key" : "Created the token";
  printProgress(plainLine(`${deed} '${name}': ${traits.join(", ")}.`));
  if (token === null) return;
  printResult(token);
  printProgress(`It is not shown again. ${howToUse(created, endpoint)}`);
}

function howToUse({ role }: CreatedToken, { url }: Endpoint): string {
  if (role === "join")
    return `Put it in a file on the node, and run there:\n  mosa agent --server ${url} --join-token-file FILE`;
  if (role === "metrics") return `Prometheus sends it as a bearer token to ${url}/metrics.`;
  return `Set it as MOSA_TOKEN, or give it to:\n  mosa login ${url}`;
}

export function describeRole({ role, environments }: WhoAmI): string {
  return environments === null ? `role ${role}` : `role ${role} in ${environments.join(" and ")}`;
}

export function tokenTable(tokens: readonly TokenView[]): string {
  return table([
    ["NAME", "ROLE", "ENVIRONMENTS", "EXPIRES", "CREATED BY", "NOTES"],
    ...tokens.map((token) => [
      token.name,
      token.role,
      token.environments?.join(",") ?? (token.role === "join" ? "-" : "all"),
      token.expired ? "expired" : (token.expiresAt ?? "never"),
      token.createdBy,
      token.kind === "chef-key" ? "Chef key" : joinLimits(token).join(", "),
    ]),
  ]);
}

function joinLimits({ node, tags, usesLeft }: TokenView): string[] {
  return [
    ...(node === null ? [] : [`for ${node}`]),
    ...(tags.length === 0 ? [] : [`tags ${tags.join(" ")}`]),
    ...(usesLeft === null ? [] : [`${counted(usesLeft, "use")} left`]),
  ];
}
