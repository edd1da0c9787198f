/** Reads a QR code with the browser's own detector. The picture stays on the phone. */

import { useEffect, useRef } from "preact/hooks"

declare const BarcodeDetector: new (options: {
  formats: string[]
}) => { detect(source: HTMLVideoElement): Promise<{ rawValue: string }[]> }

const LOOK_EVERY_MS = 200

export const canScan = () => typeof BarcodeDetector !== "undefined" && "mediaDevices" in navigator

export function Scanner({ onText, onFailure }: { onText(text: string): void; onFailure(): void }) {
  const video = useRef<HTMLVideoElement>(null)
  useEffect(() => {
    const element = video.current!
    let isWanted = true
    async function scan() {
      const detector = new BarcodeDetector({ formats: ["qr_code"] })
      const camera = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } })
      try {
        element.srcObject = camera
        if (isWanted) await element.play()
        while (isWanted) {
          for (const { rawValue } of await detector.detect(element)) onText(rawValue)
          await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS))
        }
      } finally {
        for (const track of camera.getTracks()) track.stop()
      }
    }
    scan().catch(() => isWanted && onFailure())
    return () => {
      isWanted = false
    }
  }, [])
  return <video ref={video} class="camera" aria-label="Camera" muted playsInline />
}
