"""Reading the head of an HTTP request, for the listeners that answer one request on each connection."""

import h11
import trio


async def read_request(http: h11.Connection, stream: trio.abc.ReceiveStream, bytes_max: int) -> h11.Request:
    """Takes at most `bytes_max` at a time. Raises `EOFError` if the client leaves without asking."""
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(bytes(await stream.receive_some(bytes_max)))
    if not isinstance(event, h11.Request):
        raise EOFError
    return event
