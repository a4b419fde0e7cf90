import { describe, expect, test } from "vitest";
import { findProgram } from "../../shared/host/process/environment.ts";
import { mosa, runProgram } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

// Each reads the script `_mosa`, and prints the offers for each argument, with a line of dashes after them.
const DRIVERS = {
  bash: `. ./_mosa
    compopt() { compgen -f -- "$current"; }
    for line; do
      read -ra COMP_WORDS <<< "$line."; COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); COMP_WORDS[-1]=\${COMP_WORDS[-1]%.}
      _mosa; printf '%s\\n' "\${COMPREPLY[@]}" -----
    done`,
  fish: `source _mosa; for line in $argv; complete -C $line | cut -f1; echo -----; end`,
  // Only a shell on a terminal completes. This one inserts every offer, and writes them down.
  zsh: `zmodload zsh/zpty; zpty shell zsh -fi
    zpty -w shell 'PS1=; setopt extendedglob; fpath=($PWD $fpath); autoload compinit; compinit -u -D'
    zpty -w shell 'insert_all() { _main_complete; compstate[insert]=all }; zle -C all complete-word insert_all'
    zpty -w shell 'offer() { local typed=$BUFFER; zle all; print -l -- \${=\${BUFFER#$typed(#e)}#\${typed% *} } ----- >> offers; BUFFER= }'
    zpty -w shell 'zle -N offer; bindkey "^I" offer; echo READY$?'
    zpty -r shell screen '*READY0*'
    for line; do zpty -wn shell "$line"$'\\t'; done
    zpty -w shell 'echo DONE$?'; zpty -r shell screen '*DONE[0-9]*'; cat offers`,
};

const OFFERS = {
  "mosa ro": ["rollout"],
  "mosa rollout re": ["resume", "retry"],
  "mosa node tag a": ["add"],
  "mosa rollout start policy --ma": ["--manual", "--max-failures", "--max-per"],
  "mosa token create --role m": ["metrics"],
  "mosa inspect re": ["reduced", "resolved"],
  "mosa plan --config no": ["notes"],
  "mosa apply no": ["notes"],
  "mosa run no": [],
};

describe.each(["bash", "zsh", "fish"] as const)("%s", (shell) => {
  test.skipIf(!findProgram(shell) && process.env.CI !== "true")(
    "completes commands, flags, choices and files (if installed)",
    async () => {
      const cwd = scratch({ _mosa: (await mosa(["completion", shell])).stdout, notes: "" });
      const args = ["-c", DRIVERS[shell], ...(shell === "fish" ? [] : [shell]), ...Object.keys(OFFERS)];
      const { stdout, stderr } = await runProgram(shell, args, { cwd, env: { HOME: cwd, TERM: "xterm" } });
      const answers = stdout
        .split("-----\n")
        .map((text) => [...new Set(text.split(/=?\n/).filter(Boolean))].sort());
      expect(
        Object.fromEntries(Object.keys(OFFERS).map((line, index) => [line, answers[index]])),
        stderr,
      ).toEqual(OFFERS);
    },
  );
});
