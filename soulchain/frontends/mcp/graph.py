"""The MCP memory server's nine tools and its resource, with that server's names, arguments and results."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError
from mcp.types import CallToolResult
from pydantic import BaseModel, Field

from soulchain.base.errors import UserError
from soulchain.features.graph import api as model
from soulchain.frontends.mcp.link import SoulOpener
from soulchain.frontends.mcp.tools import ADDS, DELETES, READS, as_json, result, tool, with_remarks


class Entity(BaseModel):
    name: str = Field(description="Identifies the entity.")
    entityType: str = Field(description="What it is, such as person or project.")
    observations: list[str] = Field(description="Facts about it, one in each string.")


class Relation(BaseModel):
    source: str = Field(alias="from", description="The name of the subject.")
    to: str = Field(description="The name of the object.")
    relationType: str = Field(description="A verb in the active voice, such as works_at.")


class Addition(BaseModel):
    entityName: str
    contents: list[str] = Field(description="The facts to add.")


class Deletion(BaseModel):
    entityName: str
    observations: list[str] = Field(description="The facts to delete, spelled exactly.")


class Added(BaseModel):
    entityName: str
    addedObservations: list[str]


class Entities(BaseModel):
    entities: list[Entity]


class Relations(BaseModel):
    relations: list[Relation]


class Graph(Relations, Entities):
    pass


class Additions(BaseModel):
    results: list[Added]


class Outcome(BaseModel):
    success: bool
    message: str


def serve_graph(server: MCPServer, link: SoulOpener) -> None:
    @tool(server, ADDS)
    def create_entities(entities: list[Entity]) -> Annotated[CallToolResult, Entities]:
        """Add entities to the knowledge graph. One whose name is taken is skipped: use add_observations for it."""
        with link.soul() as soul:
            added = soul.add_entities(model.Entity(it.name, it.entityType, it.observations) for it in entities)
            remarks = soul.namesakes(it.name for it in entities)
        return with_remarks(_listed("entities", [_entity_fields(entity) for entity in added]), remarks)

    @tool(server, ADDS)
    def create_relations(relations: list[Relation]) -> Annotated[CallToolResult, Relations]:
        """Link entities of the knowledge graph. Returns the relations that were new."""
        with link.soul() as soul:
            added = soul.add_relations(map(_relation, relations))
            remarks = soul.namesakes(_ends(relations))
        return with_remarks(_listed("relations", [_relation_fields(relation) for relation in added]), remarks)

    @tool(server, ADDS)
    def add_observations(observations: list[Addition]) -> Annotated[CallToolResult, Additions]:
        """Add facts to entities. If one of the entities does not exist, nothing is added."""
        with link.soul() as soul:
            added = soul.add_observations((it.entityName, it.contents) for it in observations)
        pairs = zip(observations, added, strict=True)
        return _listed("results", [{"entityName": it.entityName, "addedObservations": new} for it, new in pairs])

    @tool(server, DELETES)
    def delete_entities(entityNames: list[str]) -> Annotated[CallToolResult, Outcome]:
        """Take entities and their relations out of the knowledge graph. History keeps them; forget does not."""
        with link.soul() as soul:
            soul.delete_entities(entityNames)
            return with_remarks(_deleted("Entities"), soul.namesakes(entityNames))

    @tool(server, DELETES)
    def delete_observations(deletions: list[Deletion]) -> Annotated[CallToolResult, Outcome]:
        """Take facts away from entities."""
        with link.soul() as soul:
            soul.delete_observations((it.entityName, it.observations) for it in deletions)
            return with_remarks(_deleted("Observations"), soul.namesakes(it.entityName for it in deletions))

    @tool(server, DELETES)
    def delete_relations(relations: list[Relation]) -> Annotated[CallToolResult, Outcome]:
        """Take relations out of the knowledge graph."""
        with link.soul() as soul:
            soul.delete_relations(map(_relation, relations))
            return with_remarks(_deleted("Relations"), soul.namesakes(_ends(relations)))

    @tool(server, READS)
    def read_graph() -> Annotated[CallToolResult, Graph]:
        """Get all entities and relations of the knowledge graph."""
        with link.soul() as soul:
            return result(_graph_fields(soul.graph()))

    @tool(server, READS)
    def search_nodes(query: str) -> Annotated[CallToolResult, Graph]:
        """Find entities whose name, type or facts contain the query as one piece, in any case, with their relations."""
        with link.soul() as soul:
            return result(_graph_fields(soul.graph().search(query)))

    @tool(server, READS)
    def open_nodes(names: list[str]) -> Annotated[CallToolResult, Graph]:
        """Get entities by their exact names, with their relations."""
        with link.soul() as soul:
            whole = soul.graph()
        return with_remarks(result(_graph_fields(whole.select(names))), whole.remarks_on(names))

    @server.resource(
        "memory://knowledge-graph", name="knowledge-graph", title="Knowledge Graph", mime_type="application/json"
    )
    def knowledge_graph() -> str:
        """All entities and relations."""
        try:
            with link.soul() as soul:
                return as_json(_graph_fields(soul.graph()))
        except UserError as error:
            raise ResourceError(str(error)) from None


def _relation(relation: Relation) -> model.Relation:
    return model.Relation(relation.source, relation.relationType, relation.to)


def _ends(relations: list[Relation]) -> list[str]:
    return [end for relation in relations for end in (relation.source, relation.to)]


def _entity_fields(entity: model.Entity) -> object:
    return {"name": entity.name, "entityType": entity.type, "observations": entity.observations}


def _relation_fields(relation: model.Relation) -> object:
    return {"from": relation.source, "to": relation.target, "relationType": relation.type}


def _graph_fields(graph: model.Graph) -> object:
    return {"entities": [*map(_entity_fields, graph.entities)], "relations": [*map(_relation_fields, graph.relations)]}


def _listed(name: str, items: list[object]) -> CallToolResult:
    return result({name: items}, as_json(items))


def _deleted(what: str) -> CallToolResult:
    message = f"{what} deleted successfully"
    return result({"success": True, "message": message}, message)
