/** Making a chosen file fit to send. Nothing of a picture leaves but its pixels, and nothing of a recording but its sound. */

import { ATTACHMENT_BYTES_MAX, MEDIA_TYPES } from "../../node/chat.ts"
import { MEDIA_BYTES_MAX, UserError } from "../../soul.ts"

/** Models scale a larger one down themselves. */
const SIDE_PIXELS_MAX = 1600
const PICTURE_BYTES_MAX = 100 << 20
const QUALITIES = [0.85, 0.7, 0.5, 0.3]
/** Other endings of the types that a message can carry. */
const EXTENSIONS = new Map(Object.entries({ opus: "ogg", oga: "ogg", weba: "webm" }))

export async function prepared(file: File): Promise<Blob> {
  const extension = file.name.toLowerCase().split(".").at(-1)!
  const type = MEDIA_TYPES.get(EXTENSIONS.get(extension) ?? extension) ?? file.type
  if (!file.size) throw new UserError(`${file.name} is empty. Choose another.`)
  if (type.startsWith("image/")) return redrawn(file)
  if (![...MEDIA_TYPES.values()].includes(type)) {
    throw new UserError(`${file.name} is no picture, and no recording in Ogg, MP3, M4A, WAV, WebM or FLAC.`)
  }
  if (file.size > ATTACHMENT_BYTES_MAX) throw tooLarge(file, ATTACHMENT_BYTES_MAX)
  return repacked(file)
}

async function repacked(file: File): Promise<Blob> {
  const { soundOf }: typeof import("./recordings.ts") = await import(new URL("/recordings.js", location.href).href)
  const sound = await soundOf(file).catch(() => {
    throw new UserError(`The app cannot read ${file.name}. Save it as MP3 or WAV, and attach that.`)
  })
  if (sound.size > ATTACHMENT_BYTES_MAX) throw tooLarge(file, ATTACHMENT_BYTES_MAX)
  return sound
}

/** Small enough to stay on every phone. A screenshot stays a PNG if it can, which keeps its text sharp. */
async function redrawn(file: File): Promise<Blob> {
  if (file.size > PICTURE_BYTES_MAX) throw tooLarge(file, PICTURE_BYTES_MAX)
  const picture = await createImageBitmap(file).catch(() => {
    throw new UserError(`This browser cannot read ${file.name}. Save it as JPEG or PNG, and attach that.`)
  })
  const scale = Math.min(1, SIDE_PIXELS_MAX / Math.max(picture.width, picture.height))
  const [width, height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)]
  const canvas = new OffscreenCanvas(width, height)
  const pen = Object.assign(canvas.getContext("2d")!, { fillStyle: "white", imageSmoothingQuality: "high" })
  pen.fillRect(0, 0, width, height)
  pen.drawImage(picture, 0, 0, width, height)
  picture.close()

  const asJpeg = QUALITIES.map((quality) => ({ type: "image/jpeg", quality }))
  for (const encoding of file.type === "image/png" ? [{ type: "image/png" }, ...asJpeg] : asJpeg) {
    const encoded = await canvas.convertToBlob(encoding)
    if (encoded.size <= MEDIA_BYTES_MAX) return encoded
  }
  return canvas.convertToBlob(asJpeg.at(-1))
}

function tooLarge(file: File, bytesMax: number): UserError {
  return new UserError(`${file.name} is over ${bytesMax >> 20} MB. Choose a smaller file.`)
}
