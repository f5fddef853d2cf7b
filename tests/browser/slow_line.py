"""A proxy on this machine that delays all that passes, as a distant server's network does."""

import asyncio
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def delayed(url, seconds):
    """The address of the same server, with this much more for each round trip."""

    async def pass_on(reader, writer):
        waiting = asyncio.Queue()

        async def deliver():
            with suppress(ConnectionError):
                while True:
                    due, chunk = await waiting.get()
                    if not chunk:
                        break
                    await asyncio.sleep(due - loop.time())
                    writer.write(chunk)
                    await writer.drain()
            writer.close()

        delivering = loop.create_task(deliver())
        with suppress(ConnectionError):
            while chunk := await reader.read(1 << 20):
                waiting.put_nowait((loop.time() + seconds / 2, chunk))
        waiting.put_nowait((0, b""))
        await delivering

    async def connect(reader, writer):
        with suppress(asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("localhost", urlsplit(url).port)
            await asyncio.gather(pass_on(reader, far_writer), pass_on(far_reader, writer))

    async def close():
        server.close()
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await asyncio.sleep(0.05)

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(connect, "127.0.0.1"), loop).result()
    try:
        yield f"http://localhost:{server.sockets[0].getsockname()[1]}"
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
