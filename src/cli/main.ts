#!/usr/bin/env node
import type { Terminal } from "./command";
import { run } from "./run";

const unread = new AbortController();

// A reader that has seen enough, such as `head`, closes the pipe. That does not change the exit code.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return stream === process.stdout ? unread.abort() : undefined;
    if (stream === process.stdout) process.stderr.write(`pcdk: cannot write the output: ${error.message}\n`);
    process.exit(1);
  });
}

const terminal: Terminal = {
  env: process.env,
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  signal: unread.signal,
};

// Not `process.exit`, which would cut off what a pipe has not taken yet.
void run(process.argv.slice(2), terminal).then((code) => (process.exitCode = code));
