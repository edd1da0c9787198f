"""Making the rule for what the user wants forgotten."""

from datetime import date

from soulchain.base.errors import UserError
from soulchain.sync.catalog import top_of
from soulchain.sync.forgetting.phrases import Phrase, normal_form, with_letters_unescaped
from soulchain.sync.forgetting.rules import SALT_BYTES, Kind, Rule, RuleBook
from soulchain.sync.replica.replica import Replica, device_id

PHRASE_BYTES_MIN = 3
PHRASE_BYTES_MAX = 4096


def make_rule(replica: Replica, book: RuleBook, kind: Kind, subject: str, reason: str, *, is_substring: bool) -> Rule:
    world = replica.world
    head = kind, world.clock_ms(), device_id(replica.device.public_key), book.latest(book.rules), reason
    if is_substring and kind != "text":
        raise UserError("Only a phrase can be matched inside longer words. Leave that option out.")
    if kind == "before":
        try:
            day = date.fromisoformat(subject).isoformat()
            return Rule(*head, salt=world.entropy(SALT_BYTES), date=day, provenance=True)
        except ValueError:
            raise UserError(f"{subject!r} is not a date. Give one like 2026-03-02.") from None
    path = top_of(subject)
    if kind == "path" and not path:
        raise UserError("A forget cannot take the whole soul. Name a file or a folder inside it.")
    whole_words = kind == "text" and not is_substring
    words = normal_phrase(subject) if whole_words else normal_form(subject, is_loose=True)
    normal = path.encode(errors="replace") if kind == "path" else words
    shortest = PHRASE_BYTES_MIN if kind == "text" else 1
    if not shortest <= len(normal) <= PHRASE_BYTES_MAX:
        raise UserError(f"What is to be forgotten must have {shortest} to {PHRASE_BYTES_MAX} bytes. Give another.")
    phrase = Phrase.of(normal, world.entropy(SALT_BYTES))
    hashed = phrase.salt, phrase.length, phrase.digest, phrase.sieve
    rule = Rule(*head, 0, 0, *hashed, whole_words=whole_words, loose=kind != "path", provenance=True)
    if rule.phrase.is_in(reason) or (kind == "path" and path in reason):
        raise UserError("The reason holds what is to be forgotten, and the audit log keeps it. Word it differently.")
    return rule


def normal_phrase(words: str) -> bytes:
    return normal_form(with_letters_unescaped(words), is_loose=True)
