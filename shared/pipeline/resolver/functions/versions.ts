/** Orders versions as dpkg does: by epoch, upstream version and revision. Gives -1, 0 or 1. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [partsOf(a), partsOf(b)];
  return Math.sign(
    comparePart(left[0], right[0]) || comparePart(left[1], right[1]) || comparePart(left[2], right[2]),
  );
}

function partsOf(version: string): [epoch: string, upstream: string, revision: string] {
  const [prefix = "", epoch = ""] = /^(\d+):/.exec(version) ?? [];
  const rest = version.slice(prefix.length);
  const hyphen = rest.lastIndexOf("-");
  return hyphen < 0 ? [epoch, rest, ""] : [epoch, rest.slice(0, hyphen), rest.slice(hyphen + 1)];
}

/** The split alternates between text and numbers, starting with text. */
function comparePart(a: string, b: string): number {
  const [left, right] = [a.split(/(\d+)/), b.split(/(\d+)/)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const order = (index % 2 === 0 ? compareText : compareDigits)(left[index] ?? "", right[index] ?? "");
    if (order !== 0) return order;
  }
  return 0;
}

function compareDigits(a: string, b: string): number {
  const [left, right] = [a.replace(/^0+/, ""), b.replace(/^0+/, "")];
  return left.length - right.length || compareText(left, right);
}

function compareText(a: string, b: string): number {
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const order = rank(a[index]) - rank(b[index]);
    if (order !== 0) return order;
  }
  return 0;
}

/** A tilde comes before the end, the end before letters, and letters before all else. */
function rank(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === "~") return -1;
  return character.charCodeAt(0) + (/[A-Za-z]/.test(character) ? 0 : 256);
}
