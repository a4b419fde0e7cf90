export const ROLES = 20;
export const DECLARATIONS = 200;

export interface Shape {
  /** One file in this many holds the node's own name and address. */
  personalEvery: number;
}

export const nodeName = (index: number) => `role${index % ROLES}-${String(index).padStart(6, "0")}`;
export const nodeAddress = (index: number) => `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;

interface Values {
  name: string;
  address: string;
  version: number;
}

/** Half of a node's files are common to all, and half are its role's. A new version changes the first three. */
export function filesOf(owner: string, { name, address, version }: Values, { personalEvery }: Shape) {
  return Array.from({ length: DECLARATIONS / 2 }, (_, index) => {
    const release = owner === "base" && index < 3 ? `release = ${version}\n` : "";
    const identity = index % personalEvery === 0 ? `node = ${name}\nlisten = ${address}\n` : "";
    const padding = `# setting ${index} of ${owner} `.padEnd(150, ".");
    return { path: `/etc/${owner}/file-${index}.conf`, content: `${release}${identity}${padding}\n` };
  });
}

export function policyText(version: number, shape: Shape) {
  const values = { name: "${node.name}", address: "${facts.network.ip}", version };
  const classOf = (owner: string) => {
    const files = filesOf(owner, values, shape);
    const declarations = files.map(({ path, content }, index) => {
      const order =
        owner === "base" && index === 2
          ? `, depends => [file['${files[0]!.path}'], file['${files[1]!.path}']]`
          : "";
      return `  file { '${path}': content => ${JSON.stringify(content)}, mode => '0644'${order} }`;
    });
    return `class ${owner} {\n${declarations.join("\n")}\n}\n`;
  };
  const roles = Array.from({ length: ROLES }, (_, index) => `role${index}`);
  const nodes = roles.map((role) => `node '${role}-*' {\n  include 'base'\n  include '${role}'\n}\n`);
  return [...nodes, ...["base", ...roles].map(classOf)].join("\n");
}
