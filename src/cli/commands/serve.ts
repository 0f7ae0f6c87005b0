import type { Service } from "../../service/start-service.js";
import { shrinkHeapAtRest } from "../../store/thread/shrink-heap.js";
import type { CommonOptions } from "../command.js";

export async function run(options: CommonOptions): Promise<void> {
  shrinkHeapAtRest();
  // The handlers stay: npm passes on the terminal's Ctrl-C, so one stop can bring two signals.
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  // A signal that comes during the start waits for it. The service logs why a reload failed.
  process.on("SIGHUP", () => void starting.then((service) => service.reload()).catch(() => {}));
  // Loading takes a while, and without the handlers a signal would end the process.
  const starting: Promise<Service> = import("../../service/start-service.js").then(
    ({ startService }) => startService(options.config),
  );
  const service = await starting;
  await signalled;
  await service.stop();
}
