"""What the companion has come to be for its owner: the topics that the owner has brought to it again and again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from soulchain.features.learning.api import Belief
from soulchain.features.psyche.api import CONFIDENCE_MAX, SelfImage
from soulchain.features.psyche.personality import is_plain

EVIDENCE_MIN = 2
IMAGES_MAX = 20
DOMAIN_LETTERS_MAX = 40


def evidence_in(beliefs: Iterable[Belief]) -> dict[str, int]:
    """By domain. One remark may begin a belief and repeat another, so the two counts are compared, and not added."""
    remarks, mentions = defaultdict[str, set[str]](set), Counter[str]()
    for belief in beliefs:
        if belief.ending != "withdrawn" and (domain := domain_of(belief.topic)):
            remarks[domain].update(belief.sources)
            mentions[domain] = max(mentions[domain], belief.mentions)
    return {domain: max(len(each), mentions[domain]) for domain, each in remarks.items()}


def images_of(own: Mapping[str, int], inherited: Mapping[str, int]) -> list[SelfImage]:
    """An archive may bring the very memories that its count came from, so the larger count holds, and not the sum."""
    evidence = dict(own)
    for topic, count in inherited.items():
        domain = domain_of(topic)
        evidence[domain] = max(count, evidence.get(domain, 0))
    ranked = sorted((-count, domain) for domain, count in evidence.items() if domain and count >= EVIDENCE_MIN)
    return [SelfImage(domain, -count, _confidence(-count)) for count, domain in ranked[:IMAGES_MAX]]


def domain_of(topic: str) -> str:
    """Empty for a topic that is no short name."""
    name = " ".join(topic.replace("_", " ").lower().split())
    return name if len(name) <= DOMAIN_LETTERS_MAX and is_plain(name) else ""


def _confidence(evidence: int) -> float:
    """soul-protocol's curve, so that an archive means the same on both sides."""
    return round(min(CONFIDENCE_MAX, 0.1 + 0.85 * (evidence / (10 + evidence))), 2)
