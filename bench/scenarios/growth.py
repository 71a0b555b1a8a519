"""Jobs whose cost could grow faster than they do, each at a tenth of its size and then in full."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from statistics import median
from urllib.parse import urlsplit

import psutil

from bench.report import Figure, capped
from bench.rig import events, messages
from bench.rig.rig import Rig
from bench.rig.stack import Stack, Tenant
from bench.rig.support import Json, require, until
from bench.scenarios.scale import exhaust

PAGE = 100
RECOVERIES_PER_WORKSPACE = 5
# At one a second, these keep each recovery going for longer than the jobs beside it may take.
DEAD_LETTERS_PER_RECOVERY = 40
RECORDS_TO_ERASE = 100
ITEM_BYTES = 40_000
DEPTH = 31
# Ten times the job may cost ten times as much, and a fifth more for noise.
MOST_GROWTH = 12

Measurement = Callable[[Rig, int], Awaitable[list[Figure]]]


async def measure(rig: Rig) -> list[Figure]:
    sizes: dict[Measurement, int] = {
        list_without_content: rig.size(2500, 500),
        work_beside_paced_recoveries: 15,
        post_a_deep_batch: 100,
        open_and_close_connections: rig.size(20_000, 2000),
    }
    figures = []
    for measurement, size in sizes.items():
        tenth, full = await measurement(rig, round(size / 10)), await measurement(rig, size)
        for small, large in zip(tenth, full, strict=True):
            figures += [small, large]
            if large.target is None:
                figures.append(capped("- growth", "times", large.rhythm / small.rhythm, MOST_GROWTH))
    return figures


async def list_without_content(rig: Rig, count: int) -> list[Figure]:
    async with rig.stack() as stack:
        await stack.set_stream(enabled=False)
        tenant = await stack.add_tenant("shop", rig.receiver.endpoint())
        item = {"to": [{"destination": "orders"}], "text": messages.LARGE["text"][:ITEM_BYTES]}
        for start in range(0, count, 50):
            await stack.api("POST", "/v1/notifications/batch", tenant.key, {"items": [item] * min(50, count - start)})
        one_pass = len(json.dumps(await stack.deliveries(tenant.name)))

        tally, cursor, sizes = stack.wire.start_tally(), "", []
        async with await rig.function(stack, "workspace-api") as api:
            while cursor is not None:
                path = f"/v1/deliveries?content=false&state=queued&limit={PAGE}&cursor={cursor}"
                page = json.loads((await api.invoke(events.request("GET", path, key=tenant.key))).answer["body"])
                cursor = page["next_cursor"]
                sizes.append(len(page["items"]))
    require(sum(sizes) == count, f"the list has {sum(sizes)} of {count} deliveries")
    name = f"Listing {count:,} deliveries of 40 KB without content"
    return [
        Figure(f"{name}: pages of {PAGE}", "", len(sizes)),
        capped(
            f"{name}: read, against one pass of {one_pass / 2**20:.2f} MiB", "times", tally.bytes_answered / one_pass, 2
        ),
    ]


async def work_beside_paced_recoveries(rig: Rig, count: int) -> list[Figure]:
    async with rig.stack(schedules=True) as stack:
        await stack.set_stream(enabled=False)
        leaving = await stack.add_tenant("leaving", rig.receiver.endpoint())
        await leaving.notify_many(RECORDS_TO_ERASE, {"text": "Shipped", "reference": "order-1"})
        await start_paced_recoveries(rig, stack, count)

        dry_run = {"action": "retry", "filter": {}, "dry_run": True}
        counted = await time_job(stack, "/v1/hq/recoveries", stack.info["tokens"]["operator"], dry_run)
        erased = await time_job(stack, "/v1/erasures", leaving.key, {"reference": "order-1"})
    name = f"Beside {count} recoveries at one record a second"
    return [Figure(f"{name}: a dry run", "s", counted), Figure(f"{name}: erasing {RECORDS_TO_ERASE}", "s", erased)]


async def start_paced_recoveries(rig: Rig, stack: Stack, count: int) -> None:
    owners: list[Tenant] = []
    for start in range(0, count, RECOVERIES_PER_WORKSPACE):
        tenant = await stack.add_tenant(f"tenant-{start}", rig.receiver.endpoint(status=503))
        recoveries = min(RECOVERIES_PER_WORKSPACE, count - start)
        await exhaust(rig, tenant, recoveries * DEAD_LETTERS_PER_RECOVERY, messages.SMALL)
        owners += [tenant] * recoveries
    paced = {"action": "retry", "filter": {}, "per_second": 1, "canary": 0, "reason": "Mended"}
    for tenant in owners:
        await stack.api("POST", "/v1/recoveries", tenant.key, paced)


async def time_job(stack: Stack, path: str, token: str, request: Json) -> float:
    started = time.perf_counter()
    job = await stack.api("POST", path, token, request)

    async def is_done() -> bool:
        return bool((await stack.api("GET", f"{path}/{job['id']}", token, {}))["state"] == "done")

    await until(is_done, f"{path}/{job['id']}", 300)
    return time.perf_counter() - started


async def post_a_deep_batch(rig: Rig, items: int) -> list[Figure]:
    data: Json = {"numbers": [7] * (ITEM_BYTES // 3)}
    for _ in range(DEPTH - 2):
        data = {"in": data}
    item = {"to": [{"destination": "orders"}], "text": "Counted", "data": data}
    async with rig.stack() as stack:
        await stack.set_stream(enabled=False)
        tenant = await stack.add_tenant("shop", rig.receiver.endpoint())
        async with await rig.function(stack, "workspace-api") as api:

            async def cpu_ms(batch: list[Json]) -> float:
                posted = await api.invoke(
                    events.request("POST", "/v1/notifications/batch", {"items": batch}, tenant.key)
                )
                statuses = [result["status"] for result in json.loads(posted.answer["body"]).get("items", [])]
                require(statuses == [202] * items, f"the batch was answered with {posted.answer['body'][:300]}")
                return posted.cpu_ms

            plain = [await cpu_ms([item] * items) for _ in range(5)]
            keyed = [
                await cpu_ms([item | {"idempotency_key": f"{run}-{number}"} for number in range(items)])
                for run in range(5)
            ]
    name = f"A batch of {items} deeply nested items of 40 KB, CPU"
    return [
        Figure(name, "ms", median(plain)),
        Figure(f"{name} with idempotency keys", "ms", median(keyed)),
        capped(f"{name} with keys, against without", "times", median(keyed) / median(plain), 2),
    ]


async def open_and_close_connections(rig: Rig, count: int) -> list[Figure]:
    """It is not timed, since most of the time is the kernel's search for a port that is free."""
    async with rig.stack() as stack:
        address = urlsplit(stack.info["api_url"])
        for _ in range(count):
            _, writer = await asyncio.wait_for(asyncio.open_connection(address.hostname, address.port), 10)
            writer.close()
            await writer.wait_closed()
        await stack.add_workspace("still-answering")
        dev = psutil.Process(stack.pid)
        files = max(process.num_fds() for process in [dev, *dev.children()])
    return [capped(f"Files that `rhythm dev` has open after {count:,} closed connections", "", files, 100)]
