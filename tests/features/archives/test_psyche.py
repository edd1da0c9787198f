"""Personality, mood, bond and self-model in an archive."""

import asyncio

import pytest
import soul_protocol

from soulchain import Style, Traits
from soulchain.features.archives.api import ExportMembers
from soulchain.features.archives.holdings import MemoryFile
from soulchain.features.archives.trial import altered_memories, compared_psyche
from tests.companion.scene import scene
from tests.features.archives.archives import pack, unpack

DAY_S = 86400


def wren(openness=0.8, **members):
    identity = {"did": "did:soul:wren-1", "name": "Wren", "bond": {"bond_strength": 64.194, "interaction_count": 30}}
    dna = {"personality": {"openness": openness}, "communication": {"humor_style": "dry"}}
    images = {"sailing": {"evidence_count": 7}, "tromso_lives": {"evidence_count": 13}}
    return {
        "manifest.json": {},
        "soul.json": {"identity": identity, "dna": dna, "state": {"mood": "excited"}},
        "memory/self_model.json": {"self_images": images, "domain_keywords": {"tromso_lives": ["lives", "tromso"]}},
    } | members


def new_device():
    simulation, (device,), _ = scene(1, thinkers=0)
    return simulation, device


@pytest.fixture
def raised(tmp_path):
    """A soul with something in each part of its psyche, and its export."""
    simulation, device = new_device()
    device.soul.import_archive(pack(tmp_path / "wren.soul", wren()))
    device.soul.set_personality({"neuroticism": 0.2, "emoji": "none"})
    for _ in range(5):
        simulation.skip(DAY_S)
        device.soul.observe("ok")
    device.soul.observe("I am so sad and miserable, my dog Biscuit died today.")
    device.soul.export_archive(tmp_path / "ours.soul")
    return device, tmp_path / "ours.soul"


def essence(psyche):
    return psyche.traits, psyche.style, psyche.bond, psyche.self_model, psyche.mood.label


def test_an_import_brings_it_all_but_domains_named_after_two_words(tmp_path):
    _, device = new_device()
    assert device.soul.import_archive(pack(tmp_path / "wren.soul", wren())).proposal is None
    psyche = device.soul.psyche()
    assert (psyche.traits, psyche.style, psyche.bond) == (Traits(openness=0.8), Style(humor="dry"), 64.2)
    assert psyche.mood.label == "cheerful" and [each.domain for each in psyche.self_model] == ["sailing"]


def test_it_reaches_another_soul_and_adds_nothing_to_its_own(raised):
    device, file = raised
    before, (_, other) = device.soul.psyche(), new_device()
    other.clock_offset_s = 5 * DAY_S + 600
    other.soul.import_archive(file)
    assert essence(other.soul.psyche()) == essence(before) and before.bond == 65.9
    assert other.soul.psyche().mood == before.mood
    assert device.soul.import_archive(file).proposal is None and device.soul.psyche() == before


def test_an_import_never_replaces_a_personality_unasked(tmp_path):
    simulation, device = new_device()
    device.soul.import_archive(first := pack(tmp_path / "first.soul", wren()))
    device.soul.set_personality({"openness": 0.3})
    simulation.skip(100 * DAY_S)
    faded = device.soul.psyche()
    assert device.soul.import_archive(first).proposal is None and device.soul.psyche() == faded
    proposal = device.soul.import_archive(pack(tmp_path / "newer.soul", wren(0.9))).proposal
    assert device.soul.psyche().traits.openness == 0.3
    device.soul.approve(proposal)
    assert device.soul.psyche().traits.openness == 0.9


def test_values_of_another_shape_are_passed_over_and_exported_again(tmp_path):
    dna = {"personality": {"openness": 10**400, "extraversion": True}, "communication": {"warmth": "\ud83d" * 3}}
    odd = {"identity": {"name": "Wren", "bond": {"bond_strength": "high"}}, "dna": dna, "state": {"mood": []}}
    _, device = new_device()
    fresh = device.soul.psyche()
    device.soul.import_archive(pack(tmp_path / "odd.soul", wren(**{"soul.json": odd, "memory/self_model.json": b"["})))
    device.soul.export_archive(tmp_path / "ours.soul")
    assert device.soul.psyche() == fresh and unpack(tmp_path / "ours.soul")["soul.json"] == odd


@pytest.mark.slow
def test_the_real_package_reads_it_and_hands_it_back(raised, tmp_path):
    async def pass_through():
        soul = await soul_protocol.Soul.awaken(file)
        await soul.export(tmp_path / "theirs.soul")
        return soul

    (device, file), (_, other) = raised, new_device()
    theirs = asyncio.run(pass_through())
    assert (theirs.dna.personality.neuroticism, theirs.dna.communication.humor_style) == (0.2, "dry")
    assert theirs.identity.bond.bond_strength == 65.9 and theirs.self_model.self_images["sailing"].evidence_count == 7
    other.clock_offset_s = 5 * DAY_S + 600
    other.soul.import_archive(tmp_path / "theirs.soul")
    assert essence(other.soul.psyche()) == essence(device.soul.psyche())


def test_a_trial_notices_what_an_export_has_lost(raised):
    device, _ = raised
    (members, _, _), psyche = device.call(ExportMembers("main", "Wren")), device.soul.psyche()
    episode = device.soul.recall("Biscuit")[0].path
    memories = [MemoryFile(episode, device.soul.read(episode), None)]
    assert altered_memories(members, memories) == [] and all(compared_psyche(members, psyche).values())
    lossy = {name: content.replace(b"Biscuit", b"").replace(b'"dry"', b'"wet"') for name, content in members.items()}
    assert altered_memories(lossy, memories) == [episode]
    assert [name for name, is_same in compared_psyche(lossy, psyche).items() if not is_same] == ["humor"]
