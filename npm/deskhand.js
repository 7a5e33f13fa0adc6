#!/usr/bin/env node
// Starts the deskhand program for this system, which lies beside this file.

const { spawn } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join } = require("node:path");

const system = `${process.platform}-${process.arch}`;
const program = join(__dirname, system, process.platform === "win32" ? "deskhand.exe" : "deskhand");
if (!existsSync(program)) {
  console.error(`This package has no deskhand for ${system}. Build it with \`cargo install\`.`);
  process.exit(4);
}
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the program itself, and a second one would end it before it has cleaned up.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
for (const signal of /** @type {const} */ (["SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
child.on("exit", (status) => process.exit(status ?? 1));
