"""What can be wrong with input. Each class says whose fault it is."""


class TokenError(Exception):
    """The user's words are not a token. The message names the word and the likely fix."""


class BundleError(Exception):
    """A bundle cannot be used. The message goes on from the file's name: "is cut short"."""


class PeerError(Exception):
    """The other side broke the protocol or went silent. This ends one connection and nothing else."""


class StrangerError(PeerError):
    """The other side does not hold this soul's access secret."""


class RecordError(Exception):
    """A record is malformed, forged or does not open."""


class NewerFormatError(RecordError):
    """A sound record that only a later release can read. It is kept and passed on."""
