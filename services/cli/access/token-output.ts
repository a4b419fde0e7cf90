import type { CreatedToken, TokenView, WhoAmI } from "../../../shared/protocol/api/access.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { isLoopback } from "../../../shared/support/loopback.ts";
import { plainLine, printProgress, printResult, table } from "../support/output.ts";
import { installLine } from "./install-line.ts";

/** Only the token, or its install line, goes to stdout, so that it can be redirected into a file. */
export function printCreatedToken(
  created: CreatedToken,
  url: string,
  wanted: "token" | "install-line",
): void {
  const { name, kind, token, expiresAt } = created;
  const properties = [
    describeRole(created),
    ...joinLimits(created),
    ...(expiresAt ? [`expires ${expiresAt}`] : []),
  ];
  const action = kind === "chef-key" ? "Registered the Chef key" : "Created the token";
  printProgress(plainLine(`${action} '${name}': ${properties.join(", ")}.`));
  if (token === null) return;
  if (wanted === "install-line") printResult(installLine(url, token));
  else {
    printResult(token);
    printProgress(`It is not shown again. ${howToUse(created.role, token, url)}`);
  }
  if (created.role === "join" && isLoopback(new URL(url).hostname))
    printProgress(`Only this machine reaches ${url}. For other nodes, give their address for it with --url.`);
}

function howToUse(role: CreatedToken["role"], token: string, url: string): string {
  if (role === "join")
    return `To install the agent and enrol, run this line as root on a node that has Node 20.19 or later:\n\n${installLine(url, token)}\n`;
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
