"""Whether a task may count as done. The model says where the proof is, and only real results are believed."""

from soulchain.features.tasks.api import Task, TaskQuote, TaskStep

QUOTES_MAX = 3
QUOTE_LETTERS_MIN, QUOTE_LETTERS_MAX = 8, 400


def judged(task: Task, quotes: list[str]) -> list[TaskQuote] | str:
    """The evidence, or why there is none."""
    steps = dict(enumerate(task.steps, 1))
    changes = [number for number, step in steps.items() if step.may_have_changed]
    attempts = [step for step in task.steps if step.effect in ("edit", "server")]
    if changes and task.plan and (check := task.plan.check):
        checks = [step for number, step in steps.items() if step.call == check and number >= changes[-1]]
        if not checks or checks[-1].state != "ok":
            return "Its check has not succeeded since the last change."
    elif attempts and attempts[-1].state != "ok":
        return "Its last change was not made, and no check shows that it was not needed."
    # What a command or a server answers comes after its change. An edit only says that it was made.
    since = max(changes, default=0)
    usable = {n: step for n, step in steps.items() if n >= since and step.state == "ok" and step.effect != "edit"}
    found = []
    for quote in filter(None, map(_plain, quotes[:QUOTES_MAX])):
        if not (numbers := [number for number, step in usable.items() if _bears_out(step, quote)]):
            return "A quote is not in the result of a step that succeeded after the last change, or is too short."
        found.append(TaskQuote(numbers[-1], quote[:QUOTE_LETTERS_MAX]))
    return found or "It quotes no result."


def _bears_out(step: TaskStep, quote: str) -> bool:
    """What the model has put into a call proves nothing when it comes back."""
    result = _plain(step.result)
    is_telling = len(quote) >= QUOTE_LETTERS_MIN or quote in map(_plain, step.result.splitlines())
    return is_telling and quote in result and quote not in _plain(step.call.arguments)


def _plain(text: str) -> str:
    return " ".join(text.split())
