/** Runs `ask` with one secret after another, until one is not refused. */
export type WithSecret = <Result>(ask: (secret: string) => Promise<Result>) => Promise<Result>;

/** During a rotation a PBX takes only one of a source's secrets. The last that worked goes first. */
export function anySecret(
  secrets: readonly string[],
  isRefusal: (error: unknown) => boolean,
): WithSecret {
  let working = secrets[0];
  return async (ask) => {
    let refusal: unknown;
    for (const secret of new Set([working as string, ...secrets])) {
      try {
        const result = await ask(secret);
        working = secret;
        return result;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  };
}
