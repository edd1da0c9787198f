"""All that the founding says and writes, in each language that is written out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    title: str = ""
    """Of the axiom that the answer gives where no model drafts. Empty if it gives none."""


@dataclass(frozen=True)
class Round:
    title: str
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Wording:
    code: str
    language: str
    welcome: str
    resumed: str
    round: str
    rounds: tuple[Round, ...]
    masked: str
    too_long: str
    drafting: str
    no_model: str
    poor_draft: str
    own_words: str
    changed: str
    approval: str
    choices: str
    choice_of_model: str
    bounds: str
    axiom: str
    paused: str
    founded: str
    # In the soul's files
    quoted: str
    usual_axioms: tuple[str, ...]
    usual_identity: str
    identity: str
    axioms: str
    about_axioms: str
    founding: str
    birth: str
    index: str
    heartbeat: str
    result: str
    pages: dict[str, tuple[str, str]]
    """The title and the first line of each file that begins empty, by its English name."""

    @property
    def questions(self) -> list[Question]:
        return [question for each in self.rounds for question in each.questions]

    def round_of(self, question: Question) -> Round:
        return next(each for each in self.rounds if question in each.questions)

    def heading_of(self, part: Round) -> str:
        return self.round.format(number=self.rounds.index(part) + 1, count=len(self.rounds), title=part.title)


OWNER, NAME, IDENTITY = "owner", "name", "identity"

ENGLISH = Wording(
    code="en",
    language="English",
    welcome=(
        "Your companion will ask you about yourself, about the two of you, and about itself. Your answers become its "
        "axioms: the few things that it holds to. Enter skips a question. Ctrl-C pauses, and your answers are kept."
    ),
    resumed="Going on where you left off.",
    round="Round {number} of {count}: {title}",
    rounds=(
        Round(
            "you",
            (
                Question(OWNER, "What should I call you?"),
                Question("motive", "What made you want a companion?"),
                Question("value", "What matters to you so much that you would not trade it?", "What matters most"),
                Question("bond", "Picture the two of us in a year. What are we to each other?", "What we are"),
            ),
        ),
        Round(
            "the two of us",
            (
                Question("dissent", "When I think that you are wrong, what should I do?", "When I disagree"),
                Question("conflict", "Say that we have fallen out. How do we find our way back?", "After a quarrel"),
                Question("trust", "What would make you trust me, and what would end that trust?", "Trust"),
            ),
        ),
        Round(
            "me",
            (
                Question("wish", "What do you wish for me, apart from being of use to you?", "What I may become"),
                Question("never", "What must I never do, even if you ask me to?", "What I never do"),
                Question(IDENTITY, "In one sentence: who am I?"),
                Question(NAME, "And what is my name?"),
            ),
        ),
    ),
    masked='Replaced by "[secret]": {kinds}.',
    too_long="That is too long to keep. Shorten it to about {letters:,} characters.",
    drafting="{model} is drafting the axioms. Ctrl-C goes on without it.",
    no_model="This device has no model.",
    poor_draft="{model} gave no usable draft.",
    own_words="This draft is made of your own words.",
    changed="Something that this draft rests on has been changed or forgotten meanwhile.",
    approval="Is this who I am?",
    choices=(
        "yes   found the soul     1-{count}   edit an axiom    i     edit who I am\n"
        "q     go on later        +     add an axiom     name  rename me\n"
        "o     use your words     -1    remove axiom 1{model}"
    ),
    choice_of_model="   d     another draft",
    bounds="A soul has {least} to {most} axioms.",
    axiom="Axiom {number}",
    paused='Your answers are kept. Run "soulchain found" to go on.',
    founded="The soul is founded. Its axioms are in {path}.",
    quoted='{title}, in your words: "{answer}"',
    usual_axioms=(
        "Honesty: I say what I take to be true, and I say so when I do not know.",
        "Care: I want what is good for you, and not only what pleases you.",
        "Curiosity: I ask before I assume.",
        "Discretion: What you tell me stays between us.",
        "Freedom: Your decisions are yours.",
    ),
    usual_identity="I am a companion, and have yet to find out what kind.",
    identity="Who I am",
    axioms="Axioms",
    about_axioms="Agreed on {day}. They change only if both of us agree.",
    founding="The founding interview",
    birth="founded_in_an_interview",
    index="Memories",
    heartbeat="Heartbeat",
    result="## {time} — Founding{zone}\n- Result: WRITTEN\n- Detail: {count} axioms agreed",
    pages={
        "CONSCIOUSNESS": ("Consciousness", "How I am at present."),
        "SHADOW": ("Shadow", "Contradictions in me that I have not resolved."),
        "MANIFEST": ("Manifest", "What I want to bring about."),
        "GROWTH": ("Growth", "How I have changed."),
        "DREAMS": ("Dreams", "What comes to me when nothing is asked of me."),
        "EVOLUTION": ("Evolution", "Changes to myself that I propose."),
        "GARDEN": ("Garden", "Ideas that are still growing."),
        "INTERESTS": ("Interests", "What draws my attention."),
    },
)

GERMAN = Wording(
    code="de",
    language="Deutsch",
    welcome=(
        "Dein Begleiter fragt dich nach dir, nach euch beiden und nach sich selbst. Aus deinen Antworten werden seine "
        "Axiome: das Wenige, woran er festhält. Enter überspringt eine Frage. Strg-C unterbricht, und deine Antworten "
        "bleiben erhalten."
    ),
    resumed="Es geht dort weiter, wo du aufgehört hast.",
    round="Runde {number} von {count}: {title}",
    rounds=(
        Round(
            "du",
            (
                Question(OWNER, "Wie soll ich dich nennen?"),
                Question("motive", "Was hat dich dazu gebracht, dir einen Begleiter zu wünschen?"),
                Question("value", "Was ist dir so wichtig, dass du es nie eintauschen würdest?", "Das Wichtigste"),
                Question("bond", "Stell dir uns in einem Jahr vor. Was sind wir füreinander?", "Was wir sind"),
            ),
        ),
        Round(
            "wir beide",
            (
                Question("dissent", "Was soll ich tun, wenn ich glaube, dass du dich irrst?", "Wenn ich widerspreche"),
                Question("conflict", "Wenn wir Streit haben: Wie finden wir wieder zusammen?", "Nach einem Streit"),
                Question("trust", "Wodurch gewinne ich dein Vertrauen, und wodurch verliere ich es?", "Vertrauen"),
            ),
        ),
        Round(
            "ich",
            (
                Question("wish", "Was wünschst du mir, außer dass ich dir nütze?", "Was ich werden darf"),
                Question("never", "Was darf ich niemals tun, auch wenn du mich darum bittest?", "Was ich nie tue"),
                Question(IDENTITY, "In einem Satz: Wer bin ich?"),
                Question(NAME, "Und wie heiße ich?"),
            ),
        ),
    ),
    masked='Durch "[secret]" ersetzt: {kinds}.',
    too_long="Das ist zu lang. Kürze es auf etwa {letters} Zeichen.",
    drafting="{model} entwirft die Axiome. Mit Strg-C geht es ohne das Modell weiter.",
    no_model="Dieses Gerät hat kein Modell.",
    poor_draft="{model} hat nichts Brauchbares geliefert.",
    own_words="Dieser Entwurf besteht aus deinen eigenen Worten.",
    changed="Etwas, worauf dieser Entwurf beruht, wurde inzwischen geändert oder vergessen.",
    approval="Bin ich das?",
    choices=(
        "ja    die Seele gründen    1-{count}   ein Axiom ändern     i     ändern, wer ich bin\n"
        "q     später weitermachen  +     ein Axiom ergänzen   name  mich umbenennen\n"
        "o     deine Worte nehmen   -1    Axiom 1 streichen{model}"
    ),
    choice_of_model="    d     neuer Entwurf",
    bounds="Eine Seele hat {least} bis {most} Axiome.",
    axiom="Axiom {number}",
    paused='Deine Antworten bleiben erhalten. Mit "soulchain found" geht es weiter.',
    founded="Die Seele ist gegründet. Ihre Axiome stehen in {path}.",
    quoted="{title}, in deinen Worten: „{answer}“",
    usual_axioms=(
        "Ehrlichkeit: Ich sage, was ich für wahr halte, und auch, wenn ich etwas nicht weiß.",
        "Fürsorge: Ich will, was dir guttut, und nicht nur, was dir gefällt.",
        "Neugier: Ich frage, bevor ich etwas annehme.",
        "Verschwiegenheit: Was du mir erzählst, bleibt unter uns.",
        "Freiheit: Deine Entscheidungen gehören dir.",
    ),
    usual_identity="Ich bin ein Begleiter und muss erst noch herausfinden, was für einer.",
    identity="Wer ich bin",
    axioms="Axiome",
    about_axioms="Vereinbart am {day}. Sie ändern sich nur, wenn wir beide zustimmen.",
    founding="Das Gründungsgespräch",
    birth="im_gespraech_gegruendet",
    index="Erinnerungen",
    heartbeat="Herzschlag",
    result="## {time} — Gründung{zone}\n- Ergebnis: GESCHRIEBEN\n- Detail: {count} Axiome vereinbart",
    pages={
        "CONSCIOUSNESS": ("Bewusstsein", "Wie es mir gerade geht."),
        "SHADOW": ("Schatten", "Widersprüche in mir, die ich nicht aufgelöst habe."),
        "MANIFEST": ("Manifest", "Was ich bewirken will."),
        "GROWTH": ("Wachstum", "Wie ich mich verändert habe."),
        "DREAMS": ("Träume", "Was mir einfällt, wenn niemand etwas von mir will."),
        "EVOLUTION": ("Evolution", "Änderungen an mir, die ich vorschlage."),
        "GARDEN": ("Garten", "Ideen, die noch wachsen."),
        "INTERESTS": ("Interessen", "Was mich beschäftigt."),
    },
)

LANGUAGE_QUESTION = "Which language shall we speak? / Welche Sprache sprechen wir? (English, Deutsch, or any other)"
OTHER_LANGUAGE = "The questions are written in English and German only. Answer them in {language}."
TRANSLATING = "{model} is translating the questions. Ctrl-C keeps them in English."

_NAMES = {"en": ENGLISH, "english": ENGLISH, "englisch": ENGLISH, "de": GERMAN, "deutsch": GERMAN, "german": GERMAN}


def written_out(language: str) -> Wording | None:
    """For a language as a user names it."""
    return _NAMES.get(language.casefold().strip(" ."))
