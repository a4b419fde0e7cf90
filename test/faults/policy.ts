import { fileURLToPath } from "node:url";

const STEP_SCRIPT = fileURLToPath(new URL("step.sh", import.meta.url));

export const SECRET_NAME = "password";

/** The stage of each step that writes to the trace. `restart` is a refresh, after a new configuration or secret. */
export const STAGES: Record<string, number> = { left: 1, right: 1, configure: 2, restart: 3 };

/** A rollout's commands, which write to the trace too. */
export const COMMANDS = ["before", "health", "after"];

/** The steps that every run on a node has. Quiet nodes have none, so their runs can end `unchanged`. */
export function unguardedSteps(node: string) {
  return node.startsWith("quiet") ? [] : ["left", "right"];
}

export function commandFor(step: string, version: number) {
  return `sh '${STEP_SCRIPT}' ${step} "$MOSA_NODE" ${version}`;
}

/** `hosts` has a directory for each node. */
export function policyAt(hosts: string, version: number) {
  const command = (step: string) => `['sh', '${STEP_SCRIPT}', '${step}', $node.name, '${version}']`;
  const service = (depends: string) => `
      $host = "${hosts}/\${node.name}"
      exec { 'configure':
        command => ${command("configure")},
        unless => "grep -qx ${version} $host/config",
        depends => ${depends},
        notify => exec['restart'],
      }
      file { "$host/secret":
        content => secret('${SECRET_NAME}'),
        depends => ${depends},
        notify => exec['restart'],
      }
      exec { 'restart': command => ${command("restart")}, refresh_only => true }`;
  return `
    node 'quiet-*' { ${service("[]")}
    }
    node default {
      exec { 'left': command => ${command("left")}, env => { 'SECRET' => secret('${SECRET_NAME}') }, parallel => true }
      exec { 'right': command => ${command("right")}, parallel => true }
      ${service("[exec['left'], exec['right']]")}
    }`;
}
