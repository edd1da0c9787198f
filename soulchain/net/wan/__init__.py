"""The wide area: finds members on the libp2p DHT, and reaches them through relays and punched holes.

Towards strangers we are only ever a client of these protocols, and use libp2p's Noise, yamux and messages without its
host. The host cannot dial or announce a circuit, answers lookups from a cache, and would be a second owner of links to
members. Nothing here is imported unless DHT discovery is on, or a member is on the internet.
"""

import dns._features

# We ask the system's resolver in plain DNS. If aioquic is installed, as libp2p has it, dnspython would import it too.
dns._features.force("doq", enabled=False)
