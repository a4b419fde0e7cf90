import { expect, test } from "vitest";
import { redirected } from "../../shared/stdlib/types/fetch/redirect.ts";

const headers = ["X-Token: word", "User-Agent: tool"];
const redirect = (location) => `HTTP/2 302\r\nlocation: ${location}\r\n\r\n`;

test.each([
  ["https://a.test/x/y", "z", "https://a.test/x/z", true],
  ["https://me:pw@a.test/", "https://a.test:443/z", "https://me:pw@a.test/z", true],
  ["http://a.test/", "https://a.test/", "https://a.test/", true],
  ["https://a.test/", "http://a.test/", "http://a.test/", false],
  ["https://a.test/", "https://a.test:8443/", "https://a.test:8443/", false],
  ["https://a.test/", "https://files.a.test/", "https://files.a.test/", false],
  ["https://me:pw@a.test/", "//b.test/z", "https://b.test/z", false],
])("from %s, a redirect to %s leads to %s, with the token: %s", (url, location, next, keeps) => {
  expect(redirected({ url, headers }, redirect(location))).toEqual({
    url: next,
    headers: keeps ? headers : ["User-Agent: tool"],
  });
});

test("only the last response counts, and only if it is a redirect", () => {
  const request = { url: "https://a.test/", headers };
  const tunnel = "HTTP/1.1 200 Connection established\r\n\r\n";
  expect(redirected(request, tunnel + redirect("/z"))?.url).toBe("https://a.test/z");
  expect(redirected(request, `${tunnel}HTTP/1.1 200 OK\r\nLocation: /z\r\n\r\n`)).toBeUndefined();
});

test("a redirect to a file of the node is refused", () => {
  expect(() => redirected({ url: "https://a.test/", headers }, redirect("file:///srv/a"))).toThrow(
    "no HTTP or FTP address",
  );
});
