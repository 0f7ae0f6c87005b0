import type { Store } from "../store/store.js";

/** The database's own random secret. Replicas share it, and it outlives every configured one. */
export async function readSalt(store: Pick<Store, "readSetting">): Promise<string> {
  return (await store.readSetting("salt")) as string;
}
