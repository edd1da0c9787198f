import time

from soulchain.features.heartbeat import task as heartbeat

DAY_S = 86400


def beating(house, *devices, setting="on"):
    """Starts the heartbeat, with the devices' clocks at one in the morning."""
    devices[0].core.settings.put("heartbeat", setting)
    house.connect(*devices)
    house.settle()
    for device in devices:
        device.clock_offset_s = DAY_S - int(time.time()) % DAY_S + 3600
        device.assembly.start_running()


def let_pass(house, seconds):
    for _ in range(int(seconds // heartbeat.CHECK_S)):
        house.now_s += heartbeat.CHECK_S
        for device in house.devices:
            device.clock_offset_s += int(heartbeat.CHECK_S)
        house.run_for(0.5)
    house.settle()


def entries(device):
    return [content.decode() for path, content in sorted(device.tree().items()) if path.startswith("heartbeat/")]


def test_one_device_writes_each_day_and_another_takes_over(house):
    devices = house.add("laptop"), house.add("server")
    beating(house, *devices)
    let_pass(house, DAY_S + 3600)
    first, second = entries(devices[0])
    assert (first.count("## "), second.count("## ")) == (1, 1)
    assert all(line in second for line in ("HEARTBEAT_OK", "Seed: valid", "Store: sound", "Devices behind: none"))
    writer, other = sorted(devices, key=lambda device: device.name not in second)
    writer.stop()
    let_pass(house, DAY_S)
    assert f"({other.name})" in entries(other)[2]
    assert f"Devices behind: {writer.name}" in entries(other)[2]


def test_with_the_setting_off_a_node_only_says_hourly_that_it_lives(house):
    laptop = house.add("laptop")
    beating(house, laptop, setting="off")
    before = laptop.record_count
    let_pass(house, 5 * 3600)
    assert (entries(laptop), laptop.record_count - before) == ([], 5)


def test_the_entry_names_what_needs_attention(house):
    files = {"SEED.md": "@KERN{1:care}\n" + "x" * 9000, "proposed/a.md": "tea", ".language": "lang:de"}
    laptop = house.add("laptop", files)
    beating(house, laptop)
    let_pass(house, 3600)
    (text,) = entries(laptop)
    assert all(part in text for part in ("# Herzschlag", "ATTENTION", "lacks @META", "over the limit", "waiting: 1"))


def test_a_frozen_soul_gets_its_entry_once_it_is_thawed(house):
    laptop = house.add("laptop")
    beating(house, laptop)
    laptop.core.settings.put("frozen", "on")
    let_pass(house, 3600)
    assert entries(laptop) == []
    laptop.core.settings.put("frozen", "off")
    let_pass(house, 3600)
    assert len(entries(laptop)) == 1


def test_a_clone_with_another_clock_does_not_make_a_node_beat_more_often(house):
    laptop = house.add("laptop")
    beating(house, laptop, setting="off")
    let_pass(house, heartbeat.CHECK_S)
    replica = laptop.core.replica
    replica.put(heartbeat.BEATS, dict.fromkeys(replica.open(heartbeat.BEATS).table.items(), "1"))
    before = laptop.record_count
    let_pass(house, 2 * heartbeat.CHECK_S)
    assert laptop.record_count == before


def test_only_the_writer_goes_on_beating(house):
    beating(house, *(devices := [house.add(name) for name in "abc"]))
    let_pass(house, 3600)
    before = devices[0].core.replica.open(heartbeat.BEATS).table.items()
    let_pass(house, 4 * 3600)
    after = devices[0].core.replica.open(heartbeat.BEATS).table.items()
    assert [device for device in after if after[device] != before.get(device)] == [min(after)]
