import { shellQuote } from "../../../shared/host/process/command.ts";
import { INSTALL_SCRIPT_PATH } from "../../../shared/protocol/agent-download.ts";
import { fingerprintIn } from "../../../shared/protocol/token-text.ts";

// The same check as `connectPinned`. It runs in Node, because curl can pin only the server's key, which is renewed.
const CHECK_AUTHORITY = [
  'const c=require("crypto"),p=r.socket.getPeerCertificate(true),k=new c.X509Certificate(p.issuerCertificate?.raw??p.raw).publicKey;',
  'if(!new c.X509Certificate(p.raw).verify(k)||!process.env.MOSA_JOIN_TOKEN.endsWith(c.createHash("sha256").update(k.export({type:"spki",format:"der"})).digest("hex")))',
  'throw Error("The server is not the one that the token names.");',
].join("");

// The script runs only once it is fully downloaded. Arguments after the URL are passed to it.
const RUN_SCRIPT = [
  'if(r.statusCode!=200)throw Error("HTTP status "+r.statusCode);',
  'process.exitCode=require("child_process").spawnSync("sh",["-s","--",...a],{input:Buffer.concat(await r.toArray()),stdio:["pipe",1,2]}).status??1',
].join("");

const PRINT_ERRORS =
  'process.on("uncaughtException",e=>{console.error("error:",e.message||e.code);process.exit(1)});';

/**
 * The one line that installs and enrols a node. With a fingerprint in the token, nothing runs unless the server's
 * certificate is from that authority. Without one, the certificate is checked in the usual way.
 */
export function installLine(url: string, token: string): string {
  const isPinned = fingerprintIn(token) !== undefined;
  const transport = isPinned || url.startsWith("https:") ? "https" : "http";
  const request = `require("${transport}").get(a[0]+"${INSTALL_SCRIPT_PATH}",${isPinned ? "{rejectUnauthorized:false}," : ""}`;
  const onResponse = `async r=>{${isPinned ? CHECK_AUTHORITY : ""}${RUN_SCRIPT}}`;
  const program = `${PRINT_ERRORS}const a=process.argv.slice(1);${request}${onResponse})`;
  return `MOSA_JOIN_TOKEN=${shellQuote(token)} node -e ${shellQuote(program)} ${shellQuote(url)}`;
}
