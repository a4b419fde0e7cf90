/** The number of fields in a public key of each type, the type's own name included. */
const FIELD_COUNTS: ReadonlyMap<string, number> = new Map([
  ["ssh-ed25519", 2],
  ["ssh-rsa", 3],
  ["ssh-dss", 5],
  ["ecdsa-sha2-nistp256", 3],
  ["ecdsa-sha2-nistp384", 3],
  ["ecdsa-sha2-nistp521", 3],
  ["sk-ssh-ed25519@openssh.com", 3],
  ["sk-ecdsa-sha2-nistp256@openssh.com", 4],
]);
const LENGTH_BYTES = 4;

const KEY = /^((?:ssh|ecdsa|sk)-\S+)\s+(\S+)/;
const FLAG =
  "restrict|cert-authority|(?:no-)?(?:(?:agent|port|x11)-forwarding|pty|user-rc|(?:touch|verify)-required)";
const SETTING = "command|environment|expiry-time|from|permitlisten|permitopen|principals|tunnel";
/** Only a quote can be escaped in a value. */
const OPTION = String.raw`(?:${FLAG}|(?:${SETTING})="(?:\\"|\\(?!")|[^"\\])*")`;
const OPTIONS = new RegExp(String.raw`^(?:${OPTION}?,)*${OPTION}?[ \t]+`, "i");

/** Why sshd would ignore a line of authorized_keys, as far as its form shows. */
export function sshKeyFault(line: string): string | undefined {
  const [, type, encoded] = KEY.exec(line.replace(OPTIONS, "")) ?? [];
  if (type === undefined || encoded === undefined)
    return "its options are not sshd's, with commas between them and their values in double quotes";
  const key = Buffer.from(encoded, "base64");
  const fields = key.toString("base64") === encoded ? fieldsOf(key) : undefined;
  if (fields !== undefined && fields[0] !== type) return `it is not of the type ${type}`;
  const isWhole = fields !== undefined && fields.length === (FIELD_COUNTS.get(type) ?? fields.length);
  return isWhole ? undefined : "it is cut short or damaged";
}

/** Each field of a key follows its length. Gives undefined unless they fill the key exactly. */
function fieldsOf(key: Buffer): string[] | undefined {
  const fields: string[] = [];
  let end = 0;
  while (end + LENGTH_BYTES <= key.length) {
    const start = end + LENGTH_BYTES;
    end = start + key.readUInt32BE(end);
    fields.push(key.toString("latin1", start, Math.min(end, key.length)));
  }
  return end === key.length ? fields : undefined;
}
