import { closeSync, fdatasync, fdatasyncSync, openSync, realpathSync } from "node:fs";
import { promisify } from "node:util";
import { StoreError } from "../database.js";

/** Up to this, handing a flush to another thread costs more than waiting for it. */
const QUICK_MS = 1;
/**
 * The disk counts as slow once flushes have taken this long with no quick one among them. One alone
 * proves little: a flush that was handed over also waits for whatever this thread does meanwhile.
 */
const SLOW_MS = 10;

/**
 * Flushes SQLite's write-ahead log in its stead, so that a slow disk does not block the thread.
 * SQLite holds no lock on that file, so a descriptor of our own takes none away.
 */
export class LogFile {
  readonly #path: string;
  #descriptor: number | undefined;
  #msSinceQuick = SLOW_MS;
  #failure: StoreError | undefined;

  constructor(file: string) {
    this.#path = `${realpathSync(file)}-wal`;
  }

  /** Resolves once all that was committed before the call is on disk. */
  async flush(): Promise<void> {
    this.#descriptor ??= openSync(this.#path, "r+");
    const startedAt = performance.now();
    try {
      if (this.#msSinceQuick < SLOW_MS) fdatasyncSync(this.#descriptor);
      else await promisify(fdatasync)(this.#descriptor);
    } catch (cause) {
      const message = `${this.#path} could not be written: check the disk, and restart the service`;
      this.#failure ??= new StoreError("not_flushed", message, { cause });
    }
    const tookMs = performance.now() - startedAt;
    this.#msSinceQuick = tookMs < QUICK_MS ? 0 : this.#msSinceQuick + tookMs;
    this.check();
  }

  /**
   * Throws if a flush has ever failed: the system reports a lost write once, and later flushes
   * succeed without it. https://wiki.postgresql.org/wiki/Fsync_Errors
   */
  check(): void {
    if (this.#failure) throw this.#failure;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
