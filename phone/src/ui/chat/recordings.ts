/**
 * A recording's sound, in a new container of the same kind. Tags, covers, dates and other tracks are never copied.
 *
 * This is a bundle of its own, which the app loads when it is first needed, because it is nearly as large as the rest.
 */

import {
  BlobSource,
  BufferTarget,
  EncodedAudioPacketSource,
  EncodedPacketSink,
  FLAC,
  FlacOutputFormat,
  Input,
  type InputFormat,
  MATROSKA,
  MP3,
  MP4,
  Mp3OutputFormat,
  Mp4OutputFormat,
  OGG,
  OggOutputFormat,
  Output,
  type OutputFormat,
  QTFF,
  WAVE,
  WavOutputFormat,
  WEBM,
  WebMOutputFormat,
} from "mediabunny"

const CONTAINERS = new Map<InputFormat, [type: string, format: OutputFormat]>([
  [MP4, ["audio/mp4", new Mp4OutputFormat()]],
  [QTFF, ["audio/mp4", new Mp4OutputFormat()]],
  [WEBM, ["audio/webm", new WebMOutputFormat()]],
  [MATROSKA, ["audio/webm", new WebMOutputFormat()]],
  [WAVE, ["audio/wav", new WavOutputFormat()]],
  [OGG, ["audio/ogg", new OggOutputFormat()]],
  [FLAC, ["audio/flac", new FlacOutputFormat()]],
  [MP3, ["audio/mpeg", new Mp3OutputFormat()]],
])

/** The packets are copied, so the sound loses nothing. It throws for a file or a codec that it cannot read. */
export async function soundOf(recording: Blob): Promise<Blob> {
  const input = new Input({ source: new BlobSource(recording), formats: [...CONTAINERS.keys()] })
  try {
    const [type, format] = CONTAINERS.get(await input.getFormat())!
    const track = await input.getPrimaryAudioTrack()
    const [codec, decoderConfig] = [await track?.getCodec(), await track?.getDecoderConfig()]
    if (!track || !codec || !decoderConfig) throw new Error("It has no sound in a known codec.")
    const [source, target] = [new EncodedAudioPacketSource(codec), new BufferTarget()]
    const output = new Output({ format, target })
    output.addAudioTrack(source)
    await output.start()
    for await (const packet of new EncodedPacketSink(track).packets()) await source.add(packet, { decoderConfig })
    await output.finalize()
    return new Blob([target.buffer!], { type })
  } finally {
    input.dispose()
  }
}
