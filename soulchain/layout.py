"""Where things are in a soul's folder. No other module spells these paths."""

import re
from datetime import date, datetime

SEED = "SEED.md"
PERSONA_PATHS = (SEED, "SOUL.md")
"""The files that say who the agent is, the most telling first."""
AXIOM_PATHS = (SEED, "soul/CORE.md", "seele/KERN.md")
PERSONALITY_PATHS = {"en": "soul/personality.json", "de": "seele/persoenlichkeit.json"}
PSYCHE_JOURNALS = {"en": "soul/psyche.jsonl", "de": "seele/psyche.jsonl"}
PSYCHE_PATHS = (*PERSONALITY_PATHS.values(), *PSYCHE_JOURNALS.values())
GRAPH_PATHS = ("knowledge-graph.jsonl", "memory.jsonl")
"""A soul's graph is in the first of these that exists."""
OLD_GRAPH_PATH = "memory.json"
"""What early releases of the MCP memory server called theirs. It merges as JSON, and so cannot serve as the graph."""
PERSON_TYPE = "acquaintance"
"""Of the entities that learning makes, which go with the last thing that is known of them."""
IMPULSE_STATE = ".soul-impulse-state"
"""projectSoul's engine keeps its mood there."""
LANGUAGE_FILE = ".language"
LANGUAGES = ("en", "de")
AGENTS, IDENTITY, SOUL, USER, MEMORY = "AGENTS.md", "IDENTITY.md", "SOUL.md", "USER.md", "MEMORY.md"
"""OpenClaw keeps these in a workspace. Claude Code keeps the last, as the index of the notes beside it."""
CLAUDE = "CLAUDE.md"
FIRST_WORKSPACE = "workspace/"
WORKSPACE = re.compile("^workspace(-[^/]+)?/")
"""Where the workspaces are, if the folder is OpenClaw's state folder."""
DAILY_NOTE = re.compile(r"memory/\d{4}-\d\d-\d\d[^/]*\.md")
PROPOSED = "proposed/"
"""A file under here waits for the owner to approve it, and then moves to the rest of its path."""
FOUNDING_NOTES = ".founding.json"
"""The answers of a founding interview that is not over."""

TIERS = ("core", "episodic", "semantic", "procedural", "emotional")
ARCHIVE = "archive"
NAME_HASH_BYTES = 6

_GERMAN = ("kern", "episodisch", "semantisch", "prozedural", "emotional", "archiv")
GERMAN_NAMES = dict(zip((*TIERS, ARCHIVE), _GERMAN, strict=True))
_MEMORY_FOLDERS = {
    "en": {tier: f"memories/{tier}" for tier in GERMAN_NAMES},
    "de": {tier: f"erinnerungen/{name}" for tier, name in GERMAN_NAMES.items()},
}
_TIER_OF_FOLDER = {folder: tier for folders in _MEMORY_FOLDERS.values() for tier, folder in folders.items()}
CONVERSATIONS = "conversations/"
CONVERSATION_LOG = re.compile(r"conversations/\d{4}-\d\d-\d\d(-\d+)?\.jsonl")
CONVERSATION_MEDIA = re.compile(r"media/\d{4}-\d\d-\d\d/[0-9a-f]{16}-\d+\.\w+")
CONVERSATION_SUMMARY = "conversations/summary.jsonl"
EVAL_PATHS = EVAL_SUITE, EVAL_RUNS = "eval/suite.jsonl", "eval/runs.jsonl"
"""They are no memories, and a fork takes neither."""
TASK_FOLDERS = {"en": "tasks/", "de": "aufgaben/"}
TASK_LOG = re.compile(r"(tasks|aufgaben)/[0-9a-f]{16}\.jsonl")
THOUGHTS = "thoughts/"
THOUGHTS_WEEK = re.compile(r"thoughts/week-\d{4}-\d\d-\d\d\.jsonl")
WISHES = "thoughts/wishes.jsonl"
"""Like the conversation's, these have one name in every language."""
_LEARNED_FOLDERS = {"en": "memories/learned", "de": "erinnerungen/gelernt"}
LEARNED = re.compile(rf"({'|'.join(_LEARNED_FOLDERS.values())})/\d{{4}}-\d\d-\d\d\.jsonl")
_RELATIONSHIP_FOLDERS = {"en": "soul/relationships", "de": "seele/beziehungen"}
_GERMAN_SELF = {
    "CORE": "KERN", "CONSCIOUSNESS": "BEWUSSTSEIN", "SHADOW": "SCHATTEN", "DREAMS": "TRAEUME", "GROWTH": "WACHSTUM",
    "GARDEN": "GARTEN", "INTERESTS": "INTERESSEN", "MANIFEST": "MANIFEST", "EVOLUTION": "EVOLUTION",
}  # fmt: skip
_NESTED_IDENTITY = re.compile(rf"{WORKSPACE.pattern}({IDENTITY}|{SOUL})|projects/[^/]+/memory/{MEMORY}")
_HEARTBEAT_FOLDER = "heartbeat"
_STATE_LOG_FOLDERS = {"en": "statelog", "de": "zustandslog"}

DIARY_FOLDERS = ("memory", "conversations", "media", _HEARTBEAT_FOLDER, *_STATE_LOG_FOLDERS.values())
"""Those that fill day by day."""


_UPKEEP = re.compile(r"(memories|erinnerungen)/\.[a-z]+\.jsonl")
_BY_PRODUCTS = re.compile(
    r"""(^|/)(
        \.[^/]*$
        | ( \.(obsidian[^/]*|logseq|vscode|idea|vs|zed|foam|history|trash|backups?|ipynb_checkpoints|smart-env|sync)
            | logseq/(bak|version-files|\.recycle) | __MACOSX
        )/
        | logseq/[^/]*\.(edn|css|js)$
    )
    | \.(bak|backup|old|orig|rej|save|swp)([._-]?\d[\dTZ._:-]*)?(\.(md|txt|jsonl?))?$ | \.~\d+~$
    | \.(sublime-workspace|code-workspace)$
    | \.sync-conflict-\d | \([^/()]*(conflicted\ copy|in\ konflikt\ stehende\ kopie)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_ledger(path: str) -> bool:
    """Whether soulchain keeps JSON lines of its own there, other than the conversation's."""
    is_named = path in (CONVERSATION_SUMMARY, EVAL_SUITE, EVAL_RUNS, *PSYCHE_JOURNALS.values()) or is_thinking(path)
    return is_named or any(each.fullmatch(path) for each in (LEARNED, TASK_LOG, _UPKEEP))


def is_tended(path: str) -> bool:
    """Whether soulchain rewrites it, and may leave it much shorter."""
    views = (memory_index_path, patterns_path, relationship_reflections_path)
    is_view = shows_beliefs(path) or any(path == view(language) for view in views for language in LANGUAGES)
    return is_view or is_ledger(path) or path in (SEED, FOUNDING_NOTES, *PERSONALITY_PATHS.values())


def is_by_product(path: str) -> bool:
    """Whether it is a hidden file, an editor's state, or a copy that a program has set aside."""
    return bool(_BY_PRODUCTS.search(path))


def language_of(language_file: str) -> str:
    """Either "de" or "en", given the text of LANGUAGE_FILE."""
    setting = re.sub("#.*", "", language_file.lower())
    return "de" if re.search(r"\b(de(_\w+)?|deutsch|german)\b", setting) else "en"


def memory_path(tier: str, language: str, day: date, digest: bytes) -> str:
    """`tier` may be ARCHIVE. Key the `digest`, or a forgotten text could be confirmed by its file's name."""
    return f"{_MEMORY_FOLDERS[language][tier]}/{day.isoformat()}-{digest[:NAME_HASH_BYTES].hex()}.md"


def memory_root(language: str) -> str:
    return _MEMORY_FOLDERS[language][ARCHIVE].partition("/")[0]


def memory_folder(tier: str, language: str) -> str:
    return _MEMORY_FOLDERS[language][tier]


def memory_name_of(path: str) -> str:
    """The random end of a memory's name, which stays the same in the archive. Empty for any other name."""
    return found[1] if (found := re.search(rf"-([0-9a-f]{{{2 * NAME_HASH_BYTES}}})\.md\Z", path)) else ""


def founding_memory_path(language: str, day: date) -> str:
    return f"{_MEMORY_FOLDERS[language]['episodic']}/{day}-founding.md"


def memory_index_path(language: str) -> str:
    return f"{_MEMORY_FOLDERS[language][ARCHIVE].partition('/')[0]}/INDEX.md"


def self_path(language: str, name: str) -> str:
    """One of projectSoul's files about the agent itself, given its English name, such as "CORE"."""
    return f"seele/{_GERMAN_SELF[name]}.md" if language == "de" else f"soul/{name}.md"


def learned_path(language: str, day: date) -> str:
    return f"{_LEARNED_FOLDERS[language]}/{day}.jsonl"


def person_path(language: str, name: str) -> str:
    """`name` must have been checked."""
    return f"{_RELATIONSHIP_FOLDERS[language]}/{name}.md"


def shows_beliefs(path: str) -> bool:
    """Whether it is the file of the interests, or of a person."""
    folder, _, name = path.rpartition("/")
    is_person = folder in _RELATIONSHIP_FOLDERS.values() and name.endswith(".md") and not name.startswith("_")
    return is_person or path in (self_path(language, "INTERESTS") for language in LANGUAGES)


def patterns_path(language: str) -> str:
    return f"{memory_folder('semantic', language)}/{'muster' if language == 'de' else 'patterns'}.md"


def relationship_reflections_path(language: str) -> str:
    return f"{_RELATIONSHIP_FOLDERS[language]}/_reflections.md"


def upkeep_path(language: str, subject: str) -> str:
    """Hidden, so that recall passes over it."""
    return f"{memory_root(language)}/.{subject}.jsonl"


def is_nested_identity(path: str) -> bool:
    """Whether it says who an agent is, where the folder is OpenClaw's state folder or Claude Code's own."""
    return bool(_NESTED_IDENTITY.fullmatch(path))


def tier_folder_of(path: str) -> str:
    """The tier, or ARCHIVE, whose folder holds this path in either language. Empty for any other file."""
    return _TIER_OF_FOLDER.get("/".join(path.split("/")[:-1][:2]), "")


def archive_beside(memory: str) -> str:
    """The archive folder in the language of this memory's own."""
    archives = (folders[ARCHIVE] for folders in _MEMORY_FOLDERS.values())
    return next(folder for folder in archives if folder.partition("/")[0] == memory.partition("/")[0])


def conversation_path(day: date, part: int) -> str:
    return f"conversations/{day}{f'-{part}' if part > 1 else ''}.jsonl"


def thoughts_path(monday: date) -> str:
    return f"thoughts/week-{monday}.jsonl"


def is_thinking(path: str) -> bool:
    """Whether it is a file of the companion's private thoughts, and not of a folder that someone has named alike."""
    return path == WISHES or bool(THOUGHTS_WEEK.fullmatch(path))


def media_path(day: date, name: str) -> str:
    return f"media/{day}/{name}"


def task_path(language: str, id: str) -> str:
    return f"{TASK_FOLDERS[language]}{id}.jsonl"


def is_heartbeat(path: str) -> bool:
    return path.startswith(f"{_HEARTBEAT_FOLDER}/")


def heartbeat_path(day: date) -> str:
    return f"{_HEARTBEAT_FOLDER}/{day}.md"


def heartbeat_zone(now: datetime) -> str:
    """What ends an entry's heading. A log is named for the day in UTC, and its entries give local times."""
    return f", UTC{offset[:3]}:{offset[3:5]}" if (offset := f"{now:%z}").strip("+0") else ", UTC"


def state_log_path(language: str, day: date, subject: str) -> str:
    return f"{_STATE_LOG_FOLDERS[language]}/{day}_{subject}.md"
