/**
 * How a soul names a file in any of its folders: `MEMORY.md` in the first, and `work://MEMORY.md` in another.
 * soulchain/base/soul_paths.py is the reference.
 */

export const MAIN = "main"

const PREFIX = /^([a-z0-9][a-z0-9._-]{0,63}):\/\//

export const isFolderName = (name: string) => folderOf(whole(name)) === name
export const folderOf = (path: string) => PREFIX.exec(path)?.[1] ?? MAIN
export const innerOf = (path: string) => path.replace(PREFIX, "")
export const pathIn = (folder: string, inner: string) => (folder === MAIN ? inner : whole(folder) + inner)

/** What stands for all of one folder. */
export const whole = (folder: string) => `${folder}://`
