export const SECRET_NAME_PATTERN = "^\\w[\\w./-]{0,254}$";

export function isSecretName(name: string): boolean {
  return new RegExp(SECRET_NAME_PATTERN).test(name);
}
