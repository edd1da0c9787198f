/** Errors say whose fault it is. Any other is a bug, and propagates. */

/** The message names the cause and the next step, and is fit to show as it is. */
export class UserError extends Error {}

export class UnreachableError extends UserError {
  constructor() {
    super("That needs one of your computers, and none is in reach. Try again when you are connected.")
  }
}

/** The peer broke the protocol, which ends that connection. */
export class PeerError extends Error {}

/** A stored record, or the update in it, makes no sense. It is kept and reported. */
export class RecordError extends Error {}
