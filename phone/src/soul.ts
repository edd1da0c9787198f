/** Pairing and opening a soul. With the types in `types.ts`, this is all that the screens may use. */

import { UserError } from "./errors.ts"
import { syncUrl } from "./nodes.ts"
import { Phone } from "./phone.ts"
import { deriveKeys } from "./protocol/keys.ts"
import { readToken } from "./protocol/token.ts"
import { Database, put } from "./replica/database.ts"
import { Replica } from "./replica/replica.ts"
import { checkedName, setOwnName } from "./replica/roster.ts"
import { Store } from "./replica/store.ts"
import type { Soul } from "./types.ts"

export { UnreachableError, UserError } from "./errors.ts"
export { answers } from "./nodes.ts"
export { folderOf, innerOf, MAIN, pathIn } from "./paths.ts"
export { checkToken, completeWord, splitWords, type TokenCheck, WORD_COUNT } from "./protocol/token.ts"
export { MEDIA_BYTES_MAX } from "./replica/selection.ts"

const DATABASE = "soulchain"

export interface Options {
  /** Where to sync first. The default is `/sync` at the page's own origin. */
  url?: string
  /** The name of the IndexedDB database. */
  database?: string
}

/**
 * Join the soul with these words, which are not kept. It resolves at once: the files arrive by sync, and words of
 * another soul show as the connection state `refused`.
 */
export async function pair(words: string, deviceName: string, options: Options = {}): Promise<Soul> {
  const name = checkedName(deviceName)
  const keys = await deriveKeys(readToken(words)).catch(explainMissingCrypto)
  const database = await Database.open(options.database ?? DATABASE)
  try {
    await database.exclusive(async () => {
      if (await database.reader.get("keys", "device")) throw new UserError("This phone is paired. Unpair it first.")
      await database.clearSoul()
      await setOwnName(new Replica(new Store(database), keys), name)
      // Last, so that a pairing that is cut short counts as none.
      await database.write("strict", [put("keys", "device", keys)])
    })
  } catch (error) {
    database.close()
    throw error
  }
  // Unsent edits exist nowhere else. The browser may say no, and then they are merely less safe.
  navigator.storage?.persist?.().catch(() => {})
  return Phone.start(database, keys, options.url ?? ownNode())
}

/** The paired soul, or null if there is none or the browser has wiped its storage. It keeps connecting by itself. */
export async function open(options: Options = {}): Promise<Soul | null> {
  const database = await Database.open(options.database ?? DATABASE)
  const keys = await database.reader.get("keys", "device")
  if (keys) return Phone.start(database, keys, options.url ?? ownNode())
  database.close()
  return null
}

function ownNode(): string {
  return syncUrl(location.origin)
}

function explainMissingCrypto(error: unknown): never {
  if (!crypto.subtle) throw new UserError("Browsers offer cryptography only over HTTPS. Open the app's https address.")
  if (error instanceof Error && error.name === "NotSupportedError") {
    throw new UserError("This browser lacks Ed25519 keys. Update it, and try again.")
  }
  throw error
}
