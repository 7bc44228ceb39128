#!/usr/bin/env node
import { run } from "./run";

// A reader that has seen enough, such as `head`, closes the pipe. That changes no verdict.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    if (stream === process.stdout) process.stderr.write(`pcdk: cannot write the output: ${error.message}\n`);
    process.exit(1);
  });
}

// Not `process.exit`, which would cut off what a pipe has not taken yet.
void run(process.argv.slice(2), process).then((code) => (process.exitCode = code));
