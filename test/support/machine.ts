import type { ChildProcess } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Below the ports that the system hands out, so that no connection takes one between two starts. */
const FIRST_PORT = 11_000;
const PORTS = 10_000;

/** A port that stays free for this process: other test processes find its twin taken. */
export async function freePort() {
  for (;;) {
    const port = FIRST_PORT + randomInt(PORTS);
    const twin = await listenOn(port + PORTS);
    const server = twin && (await listenOn(port));
    if (!server) continue;
    await once(server.close(), "close");
    return port;
  }
}

function listenOn(port: number) {
  const server = createServer().listen(port, "127.0.0.1").unref();
  return once(server, "listening").then(
    () => server,
    (error) => (error.code === "EADDRINUSE" ? undefined : Promise.reject(error)),
  );
}

export function makeFolder() {
  return mkdtempSync(join(tmpdir(), "ringhook-"));
}

export function removeFolder(folder: string) {
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Signals a process and waits for its end. Gives the exit code. */
export async function endProcess(child: ChildProcess, signal: NodeJS.Signals = "SIGTERM") {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill(signal);
    await once(child, "exit");
  }
  return child.exitCode;
}
