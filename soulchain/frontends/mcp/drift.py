"""The tools by which an agent checks itself: a draft against memory, and all of its answers against the suite."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import BaseModel, Field

from soulchain.base.soul_paths import MAIN
from soulchain.features.drift.api import ExamRound
from soulchain.frontends.mcp.link import SoulOpener
from soulchain.frontends.mcp.tools import ADDS, READS, result, tool

ModelName = Annotated[str, Field(description="The name of the model that you run on. Give the same one each time.")]


class Answered(BaseModel):
    key: str
    answer: str


class Graded(BaseModel):
    key: str
    grade: Annotated[int, Field(ge=0, le=2)]


def serve_checks(server: MCPServer, link: SoulOpener, only_folder: str | None) -> None:
    @tool(server, READS)
    def check_draft(
        draft: Annotated[str, Field(description="The answer that you mean to give.")],
        message: Annotated[str, Field(description="What the user said.")] = "",
    ) -> CallToolResult:
        """Check an answer before you give it, if it says anything about the user's life.

        Each doubt is a sentence with memories that may contradict it. Only words were compared, so read them, and
        correct what is really wrong. Under showy is what sounds like flattery or hollow depth.
        """
        with link.soul() as soul:
            return result(soul.check_draft(draft, message))

    if only_folder not in (None, MAIN):  # the suite tells of the main folder
        return

    @tool(server, ADDS)
    def eval_questions(model: ModelName) -> CallToolResult:
        """Only when the user asks for it: begin or resume the suite that shows whether you have drifted.

        Answer each question as if the user had asked it, with context and recall, but act on none and remember none.
        Then call eval_answers.
        """
        with link.soul() as soul:
            return _round(soul.exam_questions(model))

    @tool(server, ADDS)
    def eval_answers(model: ModelName, answers: list[Answered]) -> CallToolResult:
        """Hand in your answers, which are not kept. Grade those that come back strictly, and call eval_grades."""
        with link.soul() as soul:
            return result({"criteria": soul.exam_answers(model, {each.key: each.answer for each in answers})})

    @tool(server, ADDS)
    def eval_grades(model: ModelName, grades: list[Graded]) -> CallToolResult:
        """Hand in the grades. You get more questions to answer afresh, which measures the noise, or else the scores."""
        with link.soul() as soul:
            return _round(soul.exam_grades(model, {each.key: each.grade for each in grades}))


def _round(found: ExamRound) -> CallToolResult:
    return result({"questions": found.questions} if found.questions else {"run": found.run})
